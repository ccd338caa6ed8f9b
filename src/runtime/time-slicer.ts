import { setImmediate as nextTurn } from 'node:timers/promises'

const BUDGET_MS = 2

/** Keeps long work, such as all of a node's work for spectators, to a short slice of each turn of the event loop. */
export class TimeSlicer {
  #turn: Promise<void> | null = null
  #startedAt = 0

  /** Await this before each small step. It waits for the next turn once this one's slice is spent. */
  async pause(): Promise<void> {
    if (this.#turn && performance.now() - this.#startedAt > BUDGET_MS) await this.#turn
    if (this.#turn) return
    this.#startedAt = performance.now()
    this.#turn = nextTurn().then(() => {
      this.#turn = null
    })
  }
}
