import type { Summary } from '../../engine/summary.js'
import { Lag } from './lag.js'

/** A battle that no lobby has listed for this long is forgotten. */
const KEEP_MS = 10_000

/** Holds back the summaries of live battles by the delay, for all of a node's lobbies together. */
export class DelayedSummaries {
  readonly #delayMs: number
  /** The least lately read first. */
  readonly #held = new Map<string, { lag: Lag<Summary>; shown: Summary | null; readAt: number }>()

  constructor(delayMs: number) {
    this.#delayMs = delayMs
  }

  /** Takes a battle's present summary, and returns the one that may be shown, if there is one yet. */
  pass(id: string, summary: Summary): Summary | null {
    if (this.#delayMs === 0) return summary
    const now = performance.now()
    const lag = this.#held.get(id)?.lag ?? new Lag(this.#delayMs)
    const shown = lag.pass(summary, now)
    this.#held.delete(id)
    this.#held.set(id, { lag, shown, readAt: now })
    for (const [other, { readAt }] of this.#held) {
      if (now - readAt < KEEP_MS) break
      this.#held.delete(other)
    }
    return shown
  }

  /** The battles that spectators last saw in such a state, whatever has become of them since. */
  idsWhere(accepts: (shown: Summary) => boolean): string[] {
    return [...this.#held].flatMap(([id, { shown }]) => (shown && accepts(shown) ? id : []))
  }
}
