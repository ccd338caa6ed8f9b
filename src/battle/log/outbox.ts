import { tickMsOf } from '../../engine/definition.js'
import type { Fold } from '../../engine/fold.js'
import type { Command } from '../../engine/log-format.js'
import type { BattleParts } from '../parts.js'
import type { Beat } from './commit-scheduler.js'
import type { StampClock } from './stamp-clock.js'

const MAX_BATCH_COMMANDS = 4096
const MAX_BATCH_CHARS = 256 * 1024

export interface OwnBatch {
  readonly serial: number
  /** `list` as JSON. */
  readonly commands: string
  readonly list: readonly Command[]
  /** When its oldest command arrived, by `performance.now`. */
  readonly since: number
  /** The latest stamp that it may get. What arrived before the deadline is not made late by its wait. */
  readonly latestStamp: number
}

/** A node's commands for one battle that are not in the log yet: one batch on its way, and those behind it. */
export class Outbox {
  /** It is pushed again and again, unchanged, until the log has it. */
  outstanding: OwnBatch | null = null
  /** When the latest batch was cut. */
  cutAt = performance.now()
  readonly #parts: BattleParts
  readonly #fold: Fold
  readonly #clock: StampClock
  readonly #pace: Beat
  readonly #onBeat: () => void
  #queue: Command[] = []
  #since: number | null = null
  #beat: 'unasked' | 'asked' | 'passed' = 'unasked'

  /** `onReady` is called when the scheduler lets the next batch go. */
  constructor(parts: BattleParts, fold: Fold, clock: StampClock, onReady: () => void) {
    this.#parts = parts
    this.#fold = fold
    this.#clock = clock
    this.#pace = parts.scheduler.beatFor(tickMsOf(fold.definition))
    this.#onBeat = () => {
      if (this.#beat !== 'asked') return
      this.#beat = 'passed'
      onReady()
    }
  }

  get waitingSince(): number | null {
    return this.outstanding?.since ?? this.#since
  }

  get canCut(): boolean {
    return this.#beat === 'passed' && this.#since !== null && !this.outstanding
  }

  /** With no command, asks for a batch all the same: its stamp moves battle time on. */
  add(command?: Command, arrivedAt = performance.now()): void {
    this.#since = Math.min(this.#since ?? arrivedAt, arrivedAt)
    if (command) this.#queue.push(command)
    this.#askForBeat()
  }

  /** Lets the next batch go without waiting for its beat. */
  hurry(): void {
    setImmediate(this.#onBeat)
  }

  /** Takes back a command that no other node can have seen. */
  withdraw(command: Command): boolean {
    const index = this.#queue.lastIndexOf(command)
    if (index !== -1) this.#queue.splice(index, 1)
    return index !== -1
  }

  cut(): OwnBatch {
    let list = this.#queue.slice(0, MAX_BATCH_COMMANDS)
    let commands = JSON.stringify(list)
    while (commands.length > MAX_BATCH_CHARS && list.length > 1) {
      list = list.slice(0, list.length >> 1)
      commands = JSON.stringify(list)
    }
    this.cutAt = performance.now()
    const since = this.#since ?? this.cutAt
    const { deadlineStamp } = this.#fold
    const inTime = list.length > 0 && this.#clock.stampAt(since) < deadlineStamp
    const latestStamp = Math.min(
      inTime ? deadlineStamp - 1 : Number.POSITIVE_INFINITY,
      Number.MAX_SAFE_INTEGER,
    )
    this.outstanding = { serial: this.#parts.nextSerial(), commands, list, since, latestStamp }
    this.#queue = this.#queue.slice(list.length)
    if (this.#queue.length === 0) this.#since = null
    this.#pace.count(list.length)
    this.#beat = 'unasked'
    this.#askForBeat()
    return this.outstanding
  }

  /** Lets go of the outstanding batch if the log has it. Call after each segment, whoever wrote it. */
  dropLogged(): void {
    const { outstanding } = this
    if (!outstanding || !this.#fold.hasFolded(this.#parts.node, outstanding.serial)) return
    this.outstanding = null
    if (outstanding.list.length > 0)
      this.#parts.metrics.ackSeconds.observe((performance.now() - outstanding.since) / 1000)
  }

  takeAll(): Command[] {
    const all = [...(this.outstanding?.list ?? []), ...this.#queue]
    this.outstanding = null
    this.#queue = []
    this.#since = null
    return all
  }

  #askForBeat(): void {
    if (this.#beat !== 'unasked' || this.#since === null) return
    this.#beat = 'asked'
    this.#pace.request(this.#onBeat)
  }
}
