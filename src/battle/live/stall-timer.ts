import type { Outage } from '../fold/log-format.js'
import type { StampClock } from './stamp-clock.js'

/** Well above the wait for a dead node's turn to expire. */
const STALL_MS = 500

/** Notices when this node had something to write and the log did not grow. That covers outages too short to be recorded. */
export class StallTimer {
  readonly #clock: StampClock
  /** Since when the log has not grown while this node wanted it to. */
  #since: number | null = null
  #last: Outage | null = null

  constructor(clock: StampClock) {
    this.#clock = clock
  }

  onWaiting(since: number): void {
    this.#since ??= since
  }

  onSegment(stillWaiting: boolean): void {
    this.#last = this.#current() ?? this.#last
    this.#since = stillWaiting ? performance.now() : null
  }

  /** A log that has a stamp from well within a stall shows that others played on, and the trouble was this node's. */
  stallsAfter(logStamp: number): Outage[] {
    const stalls = [this.#last, this.#current()].filter((stall) => stall !== null)
    return stalls.filter(([from]) => logStamp < from + STALL_MS)
  }

  #current(): Outage | null {
    const now = performance.now()
    if (this.#since === null || now - this.#since <= STALL_MS) return null
    return [this.#clock.stampAt(this.#since), this.#clock.stampAt(now), 'stall']
  }
}
