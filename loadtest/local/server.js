import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Child } from '../../dist/cli/stack/child.js'
import { freePort } from '../../dist/cli/stack/free-port.js'
import { variableOf } from '../../dist/runtime/settings.js'
import { THIS_BUILD } from './build.js'

export const LASTHIT_SERVE = THIS_BUILD.serve

const START_MS = 60_000
const STOP_MS = 30_000

export function variablesOf(settings) {
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [variableOf(name), `${value}`]))
}

/** Runs Node with `args` on a loopback port, until it answers `/readyz`. It can't outlive this process. */
export async function startServer(args, settings, { cwd, logDir }) {
  const port = await freePort()
  const url = `http://127.0.0.1:${port}`
  const env = { NODE_ENV: 'production', ...variablesOf({ ...settings, port, drainMs: 0 }) }
  const logPath = join(logDir, `server-${port}.log`)
  const child = new Child({ program: { path: process.execPath, env }, args, cwd, logPath })

  // A clean exit, because that is when Node writes a profile.
  async function stop() {
    child.signal('SIGTERM')
    const timer = setTimeout(() => child.signal('SIGKILL'), STOP_MS)
    await child.exited
    clearTimeout(timer)
  }

  const deadline = performance.now() + START_MS
  while (!(await fetch(`${url}/readyz`).catch(() => null))?.ok) {
    if (!child.running || performance.now() > deadline) {
      await child.kill()
      throw child.failure('did not start')
    }
    await sleep(50)
  }
  return { url, port, pid: child.pid, output: () => child.output(), stop }
}
