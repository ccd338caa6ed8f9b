const WINDOW_MS = 500
const BASE_INTERVAL_MS = 5
/** With this many busy battles a beat is as slow as it gets. */
const CROWD = 5
/** A battle takes the slowest that is within half its tick, so that every tick can share a write with acks. */
const SLOWEST_INTERVALS_MS = [100, 50, 25, 10]
/** At this pace a battle's commands pile up behind its own commit, and waiting would add nothing. */
const FLOOD_PER_MS = 2

/** Decides when a node's battles send their next batch. There are few beats, so that many battles share each. */
export class CommitScheduler {
  readonly #beats = SLOWEST_INTERVALS_MS.map((slowestMs) => new Beat(slowestMs))

  beatFor(tickMs: number): Beat {
    return this.#beats.find(({ slowestMs }) => slowestMs <= tickMs / 2) as Beat
  }
}

/**
 * After a quiet moment a batch goes at once. Otherwise battles go together on a beat, which slows as more of them
 * are busy, so that they share statements and wake-ups.
 */
export class Beat {
  readonly slowestMs: number
  #waiting = new Set<() => void>()
  #window = { at: 0, battles: new Set<() => void>(), commands: 0 }
  #intervalMs = 0
  #beatAt = 0

  constructor(slowestMs: number) {
    this.slowestMs = slowestMs
  }

  /** Calls `go` once, at the next beat. Each battle passes the same function every time. */
  request(go: () => void): void {
    this.#window.battles.add(go)
    const isSet = this.#waiting.size > 0
    this.#waiting.add(go)
    if (isSet) return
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
    const addedMs = (this.slowestMs - BASE_INTERVAL_MS) * Math.min(1, battles.size / CROWD)
    this.#intervalMs = flooded || idle ? 0 : BASE_INTERVAL_MS + addedMs
    this.#window = { at: now, battles: new Set(), commands: 0 }
  }
}
