import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { freePort } from '../../src/cli/stack/free-port.js'
import { readSystem } from '../../src/cli/stack/system.js'
import { unpacked } from '../../src/cli/stack/unpack.js'
import { until } from '../fleet/fight.js'

const CONFIG = join(import.meta.dirname, '../../deploy/haproxy.cfg')
const HAPROXY = { title: 'HAProxy', prefix: 'haproxy-', packages: ['haproxy'] }

async function findHaproxy() {
  const dirs = [...process.env.PATH.split(delimiter), '/usr/sbin']
  const path = dirs.map((dir) => join(dir, 'haproxy')).find(existsSync)
  if (path) return { path, env: {} }
  const system = readSystem()
  if (!system.family.includes('debian')) throw new Error('These checks need HAProxy 2.6 or later on PATH.')
  const { root, env } = await unpacked(HAPROXY, system, { say: console.log })
  return { path: join(root, 'usr/sbin/haproxy'), env }
}

/** The shipped configuration, as it is, in front of two nodes. */
export async function startHaproxy(nodes) {
  const { path, env } = await findHaproxy()
  const LISTEN = `127.0.0.1:${await freePort()}`
  const [NODE_1, NODE_2] = nodes.map(({ url }) => new URL(url).host)
  // Without -n it sizes itself by the limit on open files, which on some machines is a billion.
  const child = spawn(path, ['-db', '-n', '200', '-f', CONFIG], { env: { ...env, LISTEN, NODE_1, NODE_2 } })
  const exited = once(child, 'exit')
  let log = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      log += chunk
    })
  }
  const url = `http://${LISTEN}`
  await until('HAProxy', async () => {
    if (child.exitCode !== null) throw new Error(`HAProxy exited:\n${log}`)
    return (await fetch(`${url}/readyz`).catch(() => null))?.ok
  })
  async function stop() {
    child.kill('SIGKILL')
    await exited
  }
  return { url, log: () => log, stop }
}
