import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { Child } from '../../src/cli/stack/child.js'
import { freePort } from '../../src/cli/stack/free-port.js'
import { environmentOf } from '../support/node-process.js'
import { startProxy } from '../support/proxy.js'

export type ChaosNode = Awaited<ReturnType<typeof createNode>>

/** The studio's rules as first released, with a harmless mend, and with other damage. See studio-config.js. */
export const RELEASES = ['first', 'mended', 'changed'] as const
export type Release = (typeof RELEASES)[number]

const CONFIG = fileURLToPath(new URL('studio-config.js', import.meta.url))
const PRELOAD = new URL('preload.js', import.meta.url).href
const START_TIMEOUT_MS = 90_000

/** A `lasthit serve` that keeps its port across kills, behind a proxy of its own for each store. */
export async function createNode({ name, dir, binary, settings, redisServers, mysqlServers }) {
  const port = await freePort()
  const redisLinks = await Promise.all(redisServers.map(({ url }) => startProxy(url)))
  const mysqlLinks = await Promise.all(mysqlServers.map(({ url }) => startProxy(url)))
  const links = [...redisLinks, ...mysqlLinks]
  const detours = [...redisServers, ...mysqlServers].map((server, at) => [server.port, links[at].port])
  const skewFile = join(dir, `${name}.skew`)
  const logPathOf = (release: Release) => join(dir, `${name}.${release}.log`)
  const env = {
    ...environmentOf({ ...settings, port }),
    CHAOS_DETOURS: JSON.stringify(Object.fromEntries(detours)),
    CHAOS_SKEW_FILE: skewFile,
  }
  const args = ['--import', PRELOAD, binary, 'serve', '--config', CONFIG]
  let child: Child | undefined
  let listening = false
  writeFileSync(skewFile, '0')
  for (const release of RELEASES) writeFileSync(logPathOf(release), '')

  const node = {
    name,
    url: `http://127.0.0.1:${port}`,
    logPathOf,
    release: 'first' as Release,
    links,
    linksTo: { redis: redisLinks, mysql: mysqlLinks },
    /** Whether a fault is at work on it. */
    taken: false,
    /** What it last printed, each time that it exited without being killed. */
    crashes: [] as string[],
    /** A node refuses to start while Redis is away, so this tries again, as a supervisor would. */
    async start() {
      const deadlineMs = performance.now() + START_TIMEOUT_MS
      const program = { path: process.execPath, env: { ...env, CHAOS_RELEASE: node.release } }
      while (!child?.running || !child.output().includes('"msg":"listening')) {
        if (performance.now() > deadlineMs) throw child.failure('did not start')
        if (!child?.running) child = new Child({ program, args, cwd: dir, logPath: logPathOf(node.release) })
        await sleep(50)
      }
      listening = true
      // A skew may have ended during the start, and the node would keep it for good.
      child.signal('SIGUSR2')
      const started = child
      void started.exited.then(() => listening && node.crashes.push(started.failure('crashed').message))
    },
    async kill() {
      listening = false
      await child?.kill()
    },
    async deploy(release: Release) {
      await node.kill()
      node.release = release
      await node.start()
    },
    freeze: () => child.signal('SIGSTOP'),
    thaw: () => child.signal('SIGCONT'),
    skew(byMs: number) {
      writeFileSync(skewFile, String(byMs))
      // Until the preload has run, this signal would end the process.
      if (listening) child.signal('SIGUSR2')
    },
    async stop() {
      await node.kill()
      await Promise.all(links.map((link) => link.stop()))
    },
  }
  return node
}
