const WINDOW_MS = 500
const BASE_INTERVAL_MS = 5
const MS_PER_BATTLE = 4
/** Half a tick, so that every second beat's acks share a write with one. */
const MAX_INTERVAL_MS = 25
/** At this pace a battle's commands pile up behind its own commit, and waiting would add nothing. */
const FLOOD_PER_MS = 2

/**
 * Decides when a node's battles send their next batch. After a quiet moment that is at once. Otherwise they go
 * together on a beat, which slows as more of them are busy, so that they share statements and wake-ups.
 */
export class CommitScheduler {
  #waiting = new Set<() => void>()
  #window = { at: 0, battles: new Set<() => void>(), commands: 0 }
  #intervalMs = 0
  #beatAt = 0

  /** Calls `go` once, at the next beat. Each battle passes the same function every time. */
  request(go: () => void): void {
    this.#window.battles.add(go)
    if (this.#waiting.add(go).size > 1) return
    const waitMs = this.#beatAt + this.#intervalMs - performance.now()
    if (waitMs >= 1) setTimeout(this.#beat, waitMs)
    else setImmediate(this.#beat)
  }

  count(commands: number): void {
    this.#window.commands += commands
  }

  readonly #beat = (): void => {
    const waiting = this.#waiting
    this.#waiting = new Set()
    this.#beatAt = performance.now()
    if (this.#beatAt - this.#window.at > WINDOW_MS) this.#adapt(this.#beatAt)
    for (const go of waiting) go()
  }

  #adapt(now: number): void {
    const { at, battles, commands } = this.#window
    const flooded = commands / battles.size / (now - at) > FLOOD_PER_MS
    const idle = now - at > 2 * WINDOW_MS
    this.#intervalMs =
      flooded || idle ? 0 : Math.min(MAX_INTERVAL_MS, BASE_INTERVAL_MS + battles.size * MS_PER_BATTLE)
    this.#window = { at: now, battles: new Set(), commands: 0 }
  }
}
