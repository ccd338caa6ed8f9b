import { closeSync, ftruncateSync, writeSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { Child, type Program } from './child.js'
import { freePort } from './free-port.js'
import { lockFile } from './lock.js'

export interface ServerOptions {
  /** Holds the server's data, credentials and log. Created if missing. */
  readonly dir: string
  /** Extra arguments for the server. They override the defaults. */
  readonly args?: readonly string[]
  /** Cancels the start, leaving no process behind. */
  readonly signal?: AbortSignal
  /** Told about slow steps. */
  readonly say?: (line: string) => void
}

interface ServerSpec {
  readonly dir: string
  readonly program: Program
  readonly readyLine: RegExp
  /** Writes the files that the server needs. Runs once, with the folder locked. */
  prepare(): Promise<void>
  args(port: number): readonly string[]
  url(port: number): string
}

const LOCK_FILE = 'server.lock'
const START_TIMEOUT_MS = 120_000
const STOP_TIMEOUT_MS = 20_000
const RELEASE_WAIT_MS = 1_000
const POLL_MS = 15
const PORT_ATTEMPTS = 3

/** A server on a loopback port, which can be stopped, killed and started again. */
export class ServerProcess {
  readonly port: number
  /** With the application's credentials. */
  readonly url: string
  readonly #spec: ServerSpec
  readonly #inTurn = pLimit(1)
  #child: Child

  private constructor(spec: ServerSpec, port: number, child: Child) {
    this.#spec = spec
    this.#child = child
    this.port = port
    this.url = spec.url(port)
  }

  static async start(spec: ServerSpec, signal?: AbortSignal): Promise<ServerProcess> {
    return holdingFolder(spec.dir, async (lockFd) => {
      await spec.prepare()
      for (let attempt = 1; ; attempt++) {
        const port = await freePort()
        try {
          return new ServerProcess(spec, port, await launch(spec, port, lockFd, signal))
        } catch (error) {
          // Another program can take the port between our look and the server's bind.
          if (attempt === PORT_ATTEMPTS || !/Address already in use/.test(String(error))) throw error
        }
      }
    })
  }

  /** Changes with each restart. */
  get pid(): number {
    return this.#child.pid
  }

  get running(): boolean {
    return this.#child.running
  }

  /** Shuts the server down cleanly. */
  stop(): Promise<void> {
    return this.#inTurn(() => this.#shutDown())
  }

  /** Ends the server with SIGKILL. */
  kill(): Promise<void> {
    return this.#inTurn(() => this.#child.kill())
  }

  /** Starts the server on the same port and data, stopping it first if it still runs. */
  restart(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#shutDown()
      this.#child = await holdingFolder(this.#spec.dir, (lockFd) => launch(this.#spec, this.port, lockFd))
    })
  }

  async #shutDown(): Promise<void> {
    const child = this.#child
    child.signal('SIGTERM')
    // A frozen server would not see the request.
    child.signal('SIGCONT')
    const timer = setTimeout(() => child.signal('SIGKILL'), STOP_TIMEOUT_MS)
    await child.exited
    clearTimeout(timer)
  }
}

/**
 * Ends a server that outlived both its parent and its watcher. The caller must know that the parent is gone.
 * Only the server holds this lock, so while it is held the id in the file is that server's and no other's.
 */
export async function endOrphan(dir: string): Promise<void> {
  const path = join(dir, LOCK_FILE)
  const lockFd = await lockFile(path, RELEASE_WAIT_MS)
  if (lockFd !== undefined) return closeSync(lockFd)
  const pid = Number(await readFile(path, 'utf8'))
  if (pid > 1) process.kill(pid, 'SIGKILL')
}

async function holdingFolder<T>(dir: string, work: (lockFd: number) => Promise<T>): Promise<T> {
  const lockFd = await lockFile(join(dir, LOCK_FILE), RELEASE_WAIT_MS)
  if (lockFd === undefined) throw new Error(`${dir} is in use by another server. Stop that one first.`)
  try {
    return await work(lockFd)
  } finally {
    closeSync(lockFd)
  }
}

async function launch(spec: ServerSpec, port: number, lockFd: number, signal?: AbortSignal): Promise<Child> {
  const { dir, program } = spec
  ftruncateSync(lockFd)
  const child = new Child(
    { program, args: spec.args(port), cwd: dir, logPath: join(dir, 'server.log') },
    lockFd,
  )
  const deadlineMs = performance.now() + START_TIMEOUT_MS
  try {
    writeSync(lockFd, `${child.pid}\n`, 0)
    while (!spec.readyLine.test(child.output())) {
      if (!child.running) throw child.failure('did not start')
      if (performance.now() > deadlineMs)
        throw child.failure(`was not ready after ${START_TIMEOUT_MS / 1000} s`)
      await sleep(POLL_MS)
      signal?.throwIfAborted()
    }
    return child
  } catch (error) {
    await child.kill()
    throw error
  }
}
