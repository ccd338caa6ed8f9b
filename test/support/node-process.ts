import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { variableOf } from '../../src/runtime/settings.js'

/** The built binary, which `npm test` builds first. After changing the source by hand, run `npm run build`. */
export const BINARY = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

export type NodeProcess = Awaited<ReturnType<typeof spawnNode>>

/** Settings as environment variables, with no LASTHIT_ variable of the caller's own. */
export function environmentOf(settings = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('LASTHIT_'))
  const plain = Object.entries(settings).filter(([name, value]) => {
    return value !== undefined && typeof value !== 'function' && name !== 'logTo' && name !== 'rules'
  })
  return Object.fromEntries([
    ...inherited,
    ...plain.map(([name, value]) => [variableOf(name), String(value)]),
  ])
}

/** Runs the binary to its end. */
export async function runCli(args, settings = {}, { cwd = undefined } = {}) {
  const child = spawn(process.execPath, [BINARY, ...args], { env: environmentOf(settings), cwd })
  const [stdout, stderr, [status]] = await Promise.all([
    child.stdout.toArray(),
    child.stderr.toArray(),
    once(child, 'exit'),
  ])
  return { status, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() }
}

/** `lasthit serve` as a process of its own, to freeze and kill. */
export async function spawnNode(settings, { args = [], nodeArgs = [], binary = BINARY, env = {} } = {}) {
  const child = spawn(process.execPath, [...nodeArgs, binary, 'serve', ...args], {
    env: { ...environmentOf({ ...settings, logLevel: 'info' }), ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const killChild = () => child.kill('SIGKILL')
  process.on('exit', killChild)
  const exited = once(child, 'exit').finally(() => process.off('exit', killChild))
  const logs = []
  const url = await new Promise<string>((resolve, reject) => {
    createInterface({ input: child.stdout }).on('line', (line) => {
      logs.push(JSON.parse(line))
      if (logs.at(-1).msg.startsWith('listening')) resolve(logs.at(-1).url)
    })
    exited.then(([status]) => reject(new Error(`The node exited with ${status} before it listened.`)))
  })
  const end = async (signal) => {
    child.kill(signal)
    return (await exited)[0]
  }
  return {
    url,
    logs,
    pid: child.pid,
    freeze: () => child.kill('SIGSTOP'),
    thaw: () => child.kill('SIGCONT'),
    kill: () => end('SIGKILL'),
    /** Resolves with the exit status. */
    drain: () => end('SIGTERM'),
  }
}
