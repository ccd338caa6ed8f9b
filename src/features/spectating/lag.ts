/** However long the delay, about this many samples are held. */
const SAMPLES = 30
/** A sample that missed its time by more than this is from an earlier visit. */
const STALE_MS = 10_000

/** Delays a value that can only be read as it is now. */
export class Lag<T> {
  readonly #delayMs: number
  readonly #samples: { at: number; value: T }[] = []

  constructor(delayMs: number) {
    this.#delayMs = delayMs
  }

  /** Takes the present value, and returns the newest that is old enough, if there is one yet. */
  pass(value: T, now = performance.now()): T | null {
    if (this.#delayMs === 0) return value
    const samples = this.#samples
    const gapMs = this.#delayMs / SAMPLES
    if (now - (samples.at(-1)?.at ?? Number.NEGATIVE_INFINITY) >= gapMs) samples.push({ at: now, value })
    const due = now - this.#delayMs
    const index = samples.findLastIndex(({ at }) => at <= due)
    if (index < 0) return null
    samples.splice(0, index)
    const [sample] = samples
    return sample && due - sample.at < gapMs + STALE_MS ? sample.value : null
  }
}
