import type { Logger } from '../runtime/log.js'

/** Failures that end sooner than this, such as one broken connection, are no outage. */
const DOWN_AFTER_MS = 1500
/** An outage lasts until nothing has failed for this long, so a store that fails now and then has one outage. */
const UP_AFTER_MS = 5000

/** Whether one store takes writes, for the metrics and the log. It learns from writes that others make. */
export class StoreHealth {
  readonly #log: Logger
  readonly #setUp: (up: 0 | 1) => void
  #trouble: { readonly since: number; failedAt: number; isOutage: boolean } | null = null
  #lastFailed = false

  constructor(store: string, log: Logger, setUp: (up: 0 | 1) => void) {
    this.#log = log.child({ store })
    this.#setUp = setUp
  }

  /** It is in an outage, and has not taken the latest write. */
  get refusing(): boolean {
    return this.#lastFailed && this.#trouble?.isOutage === true
  }

  /** Notes how a write ended that began at `startedAt`, by `performance.now()`. */
  note(startedAt: number, failure?: Error): void {
    const now = performance.now()
    this.#lastFailed = failure !== undefined
    if (failure) {
      this.#trouble ??= { since: startedAt, failedAt: now, isOutage: false }
      this.#trouble.failedAt = now
      if (!this.#trouble.isOutage && now - this.#trouble.since > DOWN_AFTER_MS) {
        this.#trouble.isOutage = true
        this.#log.warn({ reason: failure.message }, 'a store takes no writes')
      }
    } else if (this.#trouble && now - this.#trouble.failedAt > UP_AFTER_MS) {
      const { since, failedAt, isOutage } = this.#trouble
      if (isOutage) this.#log.info({ outageMs: Math.round(failedAt - since) }, 'a store takes writes again')
      this.#trouble = null
    }
    this.#setUp(this.#trouble?.isOutage ? 0 : 1)
  }
}
