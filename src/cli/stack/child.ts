import { type ChildProcess, spawn } from 'node:child_process'
import { closeSync, fstatSync, openSync, readFileSync } from 'node:fs'

export interface Program {
  readonly path: string
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>
}

export interface Command {
  readonly program: Program
  readonly args: readonly string[]
  readonly cwd: string
  readonly logPath: string
  readonly inputPath?: string
}

// The shell forks a watcher, then becomes the program. The watcher waits on a pipe that only we hold, so it
// wakes however we die, and kills its own process group: no process id is kept that could go stale.
const TETHER = 'input=$1; shift; (read -r _ <&3; kill -s KILL 0) 4>&- & exec "$@" <"$input" 3<&-'
const LOG_TAIL_LINES = 15

/** A program that does not outlive this process, and that the terminal's Ctrl-C does not reach. */
export class Child {
  readonly exited: Promise<void>
  readonly #command: Command
  readonly #process: ChildProcess
  readonly #logStartBytes: number
  #ending: string | undefined

  /** The program keeps `lockFd` open, and so locked, for as long as it lives. */
  constructor(command: Command, lockFd?: number) {
    const { program, args, cwd, logPath, inputPath = '/dev/null' } = command
    const log = openSync(logPath, 'a', 0o600)
    this.#command = command
    this.#logStartBytes = fstatSync(log).size
    this.#process = spawn('/bin/sh', ['-c', TETHER, 'lasthit-stack', inputPath, program.path, ...args], {
      cwd,
      env: { ...process.env, ...program.env },
      detached: true,
      stdio: ['ignore', log, log, 'pipe', lockFd ?? 'ignore'],
    })
    closeSync(log)
    this.exited = new Promise((resolve) => {
      const end = (ending: string): void => {
        this.#ending ??= ending
        this.#process.stdio[3]?.destroy()
        resolve()
      }
      this.#process.on('error', (error) => end(error.message))
      this.#process.on('exit', (code, signal) => end(signal ?? `exit code ${code}`))
    })
  }

  get pid(): number {
    if (this.#process.pid === undefined) throw this.failure('could not be run')
    return this.#process.pid
  }

  get running(): boolean {
    return this.#ending === undefined
  }

  get succeeded(): boolean {
    return this.#process.exitCode === 0
  }

  /** Does nothing once the program has ended, when its id may be another's. */
  signal(name: NodeJS.Signals): void {
    if (this.running) this.#process.kill(name)
  }

  async kill(): Promise<void> {
    this.signal('SIGKILL')
    await this.exited
  }

  output(): string {
    return readFileSync(this.#command.logPath).subarray(this.#logStartBytes).toString()
  }

  failure(what: string): Error {
    const { program, logPath } = this.#command
    const tail = this.output().trimEnd().split('\n').slice(-LOG_TAIL_LINES).join('\n')
    return new Error(
      `${program.path} ${what}${this.running ? '' : ` (${this.#ending})`}. From ${logPath}:\n${tail}`,
    )
  }
}

/** Runs a program to its end, and fails with the last of its output unless it succeeds. */
export async function run(command: Command, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted()
  const child = new Child(command)
  const abort = (): void => child.signal('SIGKILL')
  signal?.addEventListener('abort', abort)
  await child.exited
  signal?.removeEventListener('abort', abort)
  signal?.throwIfAborted()
  if (!child.succeeded) throw child.failure('failed')
}
