import { LasthitError } from '../protocol/errors.js'

const MAX_WAIT_MS = 20_000

/**
 * Lets one request for each player at a time through. MySQL would order them too, but each waiter would hold
 * one of the shard's few transactions, and so one busy player would delay everybody's rewards.
 */
export class PlayerQueues {
  readonly #tails = new Map<string, Promise<unknown>>()

  async run<T>(player: string, work: () => Promise<T>): Promise<T> {
    const deadline = performance.now() + MAX_WAIT_MS
    const start = (): Promise<T> => {
      if (performance.now() < deadline) return work()
      throw new LasthitError('unavailable', `Earlier requests for ${player} are taking too long.`)
    }
    const turn = (this.#tails.get(player) ?? Promise.resolve()).then(start, start)
    this.#tails.set(player, turn)
    try {
      return await turn
    } finally {
      if (this.#tails.get(player) === turn) this.#tails.delete(player)
    }
  }
}
