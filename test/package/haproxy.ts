import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { freePort } from '../../src/cli/stack/free-port.js'
import { until } from '../fleet/fight.js'
import { findTool } from './tools.js'

const CONFIG = join(import.meta.dirname, '../../deploy/haproxy.cfg')

/** The shipped configuration, as it is, in front of two nodes. `url` is the players' port. */
export async function startHaproxy(nodes) {
  const { path, env } = await findTool('haproxy', 'haproxy', 'usr/sbin')
  const LISTEN = `127.0.0.1:${await freePort()}`
  const LISTEN_STAFF = `127.0.0.1:${await freePort()}`
  const [NODE_1, NODE_2] = nodes.map(({ url }) => new URL(url).host)
  // Without -n it sizes itself by the limit on open files, which on some machines is a billion.
  const child = spawn(path, ['-db', '-n', '200', '-f', CONFIG], {
    env: { ...env, LISTEN, LISTEN_STAFF, NODE_1, NODE_2 },
  })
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
  return { url, staff: { url: `http://${LISTEN_STAFF}` }, log: () => log, stop }
}
