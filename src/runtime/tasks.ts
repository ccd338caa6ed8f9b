import { isStoreFault } from '../protocol/errors.js'
import { waitUntil } from './deadline.js'
import type { Logger } from './log.js'

const OUTAGE_LOG_MS = 5000

/** Work that nobody awaits. Its failures are logged, and a stopping node can wait for it. */
export class Tasks {
  readonly #log: Logger
  readonly #running = new Set<Promise<unknown>>()
  readonly #timers = new Set<NodeJS.Timeout>()
  #finished = false
  #outageLoggedAt = Number.NEGATIVE_INFINITY

  constructor(log: Logger) {
    this.#log = log
  }

  run(what: string, work: Promise<unknown>, about?: object): void {
    const task = work
      .catch((error) => this.report(what, error, about))
      .finally(() => this.#running.delete(task))
    this.#running.add(task)
  }

  /** Runs `work` about every `intervalMs` until `finish`, never twice at once. Nodes drift apart by jitter. */
  every(what: string, intervalMs: number, work: () => Promise<unknown>): void {
    const timer = setTimeout(
      () =>
        this.run(
          what,
          work().finally(() => this.#timers.has(timer) && timer.refresh()),
        ),
      intervalMs * (1 + 0.2 * Math.random()),
    )
    this.#timers.add(timer)
  }

  /** An outage fails every battle many times a second, so it is logged now and then, and without a stack. */
  report(what: string, error: unknown, about?: object): void {
    // What was cut short by the stop is left to other nodes, through its job.
    if (this.#finished) return
    if (!isStoreFault(error)) {
      this.#log.error({ ...about, err: error }, `${what} failed`)
    } else if (performance.now() - this.#outageLoggedAt > OUTAGE_LOG_MS) {
      this.#outageLoggedAt = performance.now()
      this.#log.warn({ ...about, reason: error.message }, `${what} waits for a store`)
    }
  }

  /** Ends the repeating tasks, and waits for what is running, but not for ever. */
  async finish(withinMs: number): Promise<void> {
    for (const timer of this.#timers) clearTimeout(timer)
    this.#timers.clear()
    await waitUntil(() => this.#running.size === 0, withinMs)
    this.#finished = true
  }
}
