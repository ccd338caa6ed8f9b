import type { Command } from '../fold/log-format.js'

const MAX_BATCH_COMMANDS = 4096
const MAX_BATCH_CHARS = 256 * 1024

export interface OwnBatch {
  readonly serial: number
  /** `list` as JSON. */
  readonly commands: string
  readonly list: readonly Command[]
  /** When its oldest command arrived, by `performance.now`. */
  readonly since: number
}

/** A node's commands for one battle that are not in the log yet: one batch on its way, and those behind it. */
export class Outbox {
  /** It is pushed again and again, unchanged, until the log has it. */
  outstanding: OwnBatch | null = null
  #queue: Command[] = []
  #since: number | null = null

  /** Whether there is something to cut a batch for, even an empty one. */
  get wanted(): boolean {
    return this.#since !== null
  }

  get waitingSince(): number | null {
    return this.outstanding?.since ?? this.#since
  }

  /** With no command, asks for a batch all the same: its stamp moves battle time on. */
  add(command?: Command): void {
    this.#since ??= performance.now()
    if (command) this.#queue.push(command)
  }

  /** Takes back a command that no other node can have seen. */
  withdraw(command: Command): boolean {
    const index = this.#queue.lastIndexOf(command)
    if (index !== -1) this.#queue.splice(index, 1)
    return index !== -1
  }

  cut(serial: number): OwnBatch {
    let list = this.#queue.slice(0, MAX_BATCH_COMMANDS)
    let commands = JSON.stringify(list)
    while (commands.length > MAX_BATCH_CHARS && list.length > 1) {
      list = list.slice(0, list.length >> 1)
      commands = JSON.stringify(list)
    }
    this.outstanding = { serial, commands, list, since: this.#since ?? performance.now() }
    this.#queue = this.#queue.slice(list.length)
    if (this.#queue.length === 0) this.#since = null
    return this.outstanding
  }

  takeAll(): Command[] {
    const all = [...(this.outstanding?.list ?? []), ...this.#queue]
    this.outstanding = null
    this.#queue = []
    this.#since = null
    return all
  }
}
