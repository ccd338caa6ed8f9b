import type { Command } from '../../engine/log-format.js'

interface Waiter {
  resolve(used: boolean): void
  reject(error: unknown): void
}

/** This node's commands that name a hold, until the log has said whether the hold is used. */
export class HoldAnswers {
  readonly #waiters = new Map<string, Waiter>()
  readonly #submit: (command: Command) => void
  #stopped: Error | null = null

  constructor(submit: (command: Command) => void) {
    this.#submit = submit
  }

  /** Submits the command. After a rejection the log may have it or not. */
  ask(command: Command, hold: number): Promise<boolean> {
    return new Promise((resolve, reject) => {
      if (this.#stopped) throw this.#stopped
      this.#waiters.set(`${command[2]} ${hold}`, { resolve, reject })
      this.#submit(command)
    })
  }

  take({ link, hold, used }: { link: number; hold: number; used: boolean }): void {
    this.#waiters.get(`${link} ${hold}`)?.resolve(used)
    this.#waiters.delete(`${link} ${hold}`)
  }

  stop(why: Error): void {
    this.#stopped = why
    for (const { reject } of this.#waiters.values()) reject(why)
  }
}
