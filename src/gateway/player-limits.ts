import { LasthitError } from '../protocol/errors.js'
import { Bucket } from './bucket.js'

const JOINS_PER_SECOND = 10
const JOIN_BURST = 50

/** How many connections each player has on this node, and how fast they open them. */
export class PlayerLimits {
  readonly #maxConnections: number
  readonly #players = new Map<string, { connections: number; joins: Bucket }>()

  constructor(maxConnections: number) {
    this.#maxConnections = maxConnections
  }

  /** Counts a connection, or throws. Returns the function that stops counting it. */
  admit(player: string): () => void {
    const entry = this.#players.get(player) ?? {
      connections: 0,
      joins: new Bucket(JOINS_PER_SECOND, JOIN_BURST),
    }
    this.#players.set(player, entry)
    if (entry.connections >= this.#maxConnections) {
      throw new LasthitError(
        'too_many_connections',
        `A player may have ${this.#maxConnections} connections to a node.`,
      )
    }
    if (!entry.joins.take())
      throw new LasthitError('rate_limited', `A player may join ${JOINS_PER_SECOND} times a second.`)
    entry.connections++
    return () => {
      entry.connections--
    }
  }

  forgetIdle(): void {
    for (const [player, { connections, joins }] of this.#players) {
      if (connections === 0 && joins.full) this.#players.delete(player)
    }
  }
}
