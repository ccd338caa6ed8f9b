/** A token bucket. It starts full. */
export class Bucket {
  readonly #perMs: number
  readonly #size: number
  #tokens: number
  #filledAt = performance.now()

  constructor(perSecond: number, size: number) {
    this.#perMs = perSecond / 1000
    this.#size = size
    this.#tokens = size
  }

  get full(): boolean {
    this.#fill()
    return this.#tokens === this.#size
  }

  get msUntilNext(): number {
    return Math.max(1, Math.ceil((1 - this.#tokens) / this.#perMs))
  }

  take(): boolean {
    this.#fill()
    if (this.#tokens < 1) return false
    this.#tokens--
    return true
  }

  #fill(): void {
    const now = performance.now()
    this.#tokens = Math.min(this.#size, this.#tokens + (now - this.#filledAt) * this.#perMs)
    this.#filledAt = now
  }
}
