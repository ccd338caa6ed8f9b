import { isParked, parkedError } from '../engine/parking.js'
import { RunawayError } from '../engine/time-limit.js'

/** A second action that has to be stopped within this time parks its battle, or one player could hold the node. */
const TOLERATE_MS = 60_000
const MAX_REMEMBERED = 10_000

export function isRunaway(error: unknown): boolean {
  return isParked(error) && error.cause instanceof RunawayError
}

interface Facts {
  /** When an action of the battle was last stopped here. */
  stoppedAt?: number
  givenUp?: boolean
  unparked?: boolean
}

/** The battles whose hooks had to be stopped. Each stop holds a whole node up, and a process's rules never change. */
export class Runaways {
  readonly #records = new Map<string, Facts>()

  /** Whether an action that was stopped just now is only refused. */
  tolerate(id: string): boolean {
    const now = performance.now()
    const { stoppedAt = Number.NEGATIVE_INFINITY } = this.#records.get(id) ?? {}
    this.#note(id, { stoppedAt: now })
    return now - stoppedAt > TOLERATE_MS
  }

  giveUp(id: string): void {
    this.#note(id, { givenUp: true })
  }

  noteUnparked(id: string): void {
    this.#note(id, { unparked: true })
  }

  hasUnparked(id: string): boolean {
    return this.#records.get(id)?.unparked ?? false
  }

  /** Runs work that folds a stored log, unless the battle's rules have run away here before. */
  async unlessGivenUp<T>(id: string, work: () => Promise<T>): Promise<T> {
    if (this.#records.get(id)?.givenUp) throw parkedError()
    try {
      return await work()
    } catch (error) {
      if (isRunaway(error)) this.giveUp(id)
      throw error
    }
  }

  #note(id: string, facts: Facts): void {
    const [oldest = id] = this.#records.set(id, { ...this.#records.get(id), ...facts }).keys()
    if (this.#records.size > MAX_REMEMBERED) this.#records.delete(oldest)
  }
}
