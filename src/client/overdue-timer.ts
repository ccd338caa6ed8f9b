const OVERDUE_MS = 3000

/** Tells when a feed that speaks every second has gone quiet. */
export class OverdueTimer {
  readonly #onOverdue: () => void
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(onOverdue: () => void) {
    this.#onOverdue = onOverdue
  }

  restart(): void {
    this.stop()
    this.#timer = setTimeout(this.#onOverdue, OVERDUE_MS)
  }

  stop(): void {
    clearTimeout(this.#timer)
  }
}
