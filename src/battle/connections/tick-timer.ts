import { TICK_MS } from '../../protocol/limits.js'
import type { NodeLoad } from '../node-load.js'

/** A tick goes this share of its interval early or late, to share a write with acks. */
const SLACK = 0.26

/** Decides when a battle's next tick is made. */
export class TickTimer {
  readonly #tickMs: number
  readonly #load: Pick<NodeLoad, 'leastTickMs'>
  readonly #onDue: () => void
  /** When the latest tick was due, so that one which was a little off does not change the rate. */
  #lastAt = Number.NEGATIVE_INFINITY
  #heldUntil = 0
  #timer: NodeJS.Timeout | undefined
  #timerAt = Number.POSITIVE_INFINITY

  constructor(tickMs: number, load: Pick<NodeLoad, 'leastTickMs'>, onDue: () => void) {
    this.#tickMs = tickMs
    this.#load = load
    this.#onDue = onDue
  }

  /** Calls `onDue`, now or later. A join does not wait longer for a slow tick than for the default one. */
  request({ withAcks, withJoins }: { withAcks: boolean; withJoins: boolean }): void {
    const intervalMs = this.#intervalMs(withJoins ? TICK_MS : this.#tickMs)
    const dueAt = Math.max(this.#lastAt + intervalMs, this.#heldUntil)
    const slackMs = withAcks ? intervalMs * SLACK : 0
    const now = performance.now()
    if (dueAt - now < 1 + slackMs) this.#onDue()
    else if (dueAt + slackMs < this.#timerAt) {
      clearTimeout(this.#timer)
      this.#timerAt = dueAt + slackMs
      this.#timer = setTimeout(this.#onDue, Math.ceil(this.#timerAt - now))
    }
  }

  hold(forMs: number): void {
    this.cancel()
    this.#heldUntil = performance.now() + forMs
  }

  onTick(): void {
    this.cancel()
    const now = performance.now()
    const intervalMs = this.#intervalMs(this.#tickMs)
    const dueAt = this.#lastAt + intervalMs
    this.#lastAt = Math.abs(now - dueAt) <= 2 * SLACK * intervalMs ? dueAt : now
    this.#heldUntil = 0
  }

  cancel(): void {
    clearTimeout(this.#timer)
    this.#timerAt = Number.POSITIVE_INFINITY
  }

  #intervalMs(atMostMs: number): number {
    return Math.max(Math.min(this.#tickMs, atMostMs), this.#load.leastTickMs)
  }
}
