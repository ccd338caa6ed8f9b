const WINDOW_MS = 1000
const MS_PER_BATTLE = 1.5
const MAX_INTERVAL_MS = 25

/**
 * Decides when a node's battles send their next batch. One busy battle goes at once, since its commands pile
 * up behind its own commit. Many battles go together on a beat, so that they share statements and wake-ups.
 */
export class Pacer {
  #waiting = new Set<() => void>()
  #recent = new Set<() => void>()
  #busyBattles = 0
  #windowAt = 0
  #beatAt = 0

  /** Calls `go` once, at the next beat. Each battle passes the same function every time. */
  request(go: () => void): void {
    this.#recent.add(go)
    if (this.#waiting.add(go).size > 1) return
    const battles = Math.max(this.#busyBattles, this.#recent.size)
    const now = performance.now()
    const waitMs = this.#beatAt + Math.min(MAX_INTERVAL_MS, (battles - 1) * MS_PER_BATTLE) - now
    if (waitMs >= 1) setTimeout(() => this.#beat(), waitMs)
    else setImmediate(() => this.#beat())
  }

  #beat(): void {
    const waiting = this.#waiting
    this.#waiting = new Set()
    this.#beatAt = performance.now()
    if (this.#beatAt - this.#windowAt > WINDOW_MS) {
      this.#windowAt = this.#beatAt
      this.#busyBattles = this.#recent.size
      this.#recent = new Set()
    }
    for (const go of waiting) go()
  }
}
