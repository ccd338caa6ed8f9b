import type { Outage } from '../../engine/log-format.js'
import type { StampClock } from './stamp-clock.js'

/** Well above the wait for a dead node's turn to expire. */
const STALL_MS = 500
/** A stall began some time before this node ran into it, and other nodes may hold commands from then. */
const HEAD_START_MS = 1000
/** A head start is given only this often, so that a battle on a slow store still comes to its end. */
const HEAD_START_EVERY_MS = 10_000

interface Stall {
  readonly noticedAt: number
  readonly outage: Outage
}

/** Notices when this node had something to write and the log did not grow. That covers outages too short to be recorded. */
export class StallTimer {
  readonly #clock: StampClock
  /** Since when the log has not grown while this node wanted it to, and whether a write has failed since. */
  #waiting: { readonly since: number; failed: boolean } | null = null
  #last: Stall | null = null
  #headStartAt = Number.NEGATIVE_INFINITY

  constructor(clock: StampClock) {
    this.#clock = clock
  }

  onWaiting(since: number): void {
    this.#waiting ??= { since, failed: false }
  }

  onFailure(): void {
    if (this.#waiting) this.#waiting.failed = true
  }

  onSegment(stillWaiting: boolean): void {
    this.#last = this.#current() ?? this.#last
    this.#waiting = stillWaiting ? { since: performance.now(), failed: false } : null
  }

  /** A log that has a stamp from well within a stall shows that others played on, and the trouble was this node's. */
  stallsAfter(logStamp: number): Outage[] {
    const stalls = [this.#last, this.#current()].filter((stall) => stall !== null)
    return stalls.filter(({ noticedAt }) => logStamp < noticedAt + STALL_MS).map(({ outage }) => outage)
  }

  #current(): Stall | null {
    if (!this.#waiting) return null
    const { since, failed } = this.#waiting
    const now = performance.now()
    if (!failed && now - since <= STALL_MS) return null
    if (since - this.#headStartAt > HEAD_START_EVERY_MS) this.#headStartAt = since
    const noticedAt = this.#clock.stampAt(since)
    const from = noticedAt - (since === this.#headStartAt ? HEAD_START_MS : 0)
    return { noticedAt, outage: [from, this.#clock.stampAt(now), 'stall'] }
  }
}
