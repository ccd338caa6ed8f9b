import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'

const REPLY_MS = 30_000

/** Starts a program that wraps a client. It gets one request on each line, and answers each with a line. */
export function startDriver(command, args, env = process.env) {
  const child = spawn(command, args, { env, stdio: ['pipe', 'pipe', 'inherit'] })
  const waiting = []
  let gone
  const fail = (error) => {
    gone ??= error
    for (const { reject } of waiting.splice(0)) reject(gone)
  }
  const exited = once(child, 'close').then(
    ([status]) => fail(new Error(`The driver exited with ${status}.`)),
    fail,
  )
  child.stdin.on('error', fail)
  createInterface({ input: child.stdout }).on('line', (line) => waiting.shift()?.resolve(line))
  return {
    pid: child.pid,
    async call(request) {
      if (gone) throw gone
      const timer = setTimeout(fail, REPLY_MS, new Error(`The driver did not answer "${request.do}".`))
      const reply = new Promise((resolve, reject) => waiting.push({ resolve, reject }))
      child.stdin.write(`${JSON.stringify(request)}\n`)
      return JSON.parse(await reply.finally(() => clearTimeout(timer)))
    },
    async stop() {
      child.kill('SIGKILL')
      await exited
    },
  }
}
