import { LasthitError } from '../protocol/errors.js'
import { MAX_IN_FLIGHT } from '../protocol/limits.js'
import { Bucket } from '../runtime/bucket.js'

const JOINS_PER_SECOND = 10
const JOIN_BURST = 50

/** How many connections each player has on this node, how fast they open them, and how fast they act. */
export class PlayerLimits {
  readonly #maxConnections: number
  readonly #players = new Map<string, { connections: number; joins: Bucket }>()
  readonly #actions = new Map<string, Bucket>()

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

  /** `seat` names a player in a battle. The bucket outlasts a connection, so reconnecting does not refill it. */
  actionsOf(seat: string, perSecond: number): Bucket {
    let bucket = this.#actions.get(seat)
    if (!bucket) {
      bucket = new Bucket(perSecond, Math.max(MAX_IN_FLIGHT, perSecond))
      this.#actions.set(seat, bucket)
    }
    return bucket
  }

  forgetIdle(): void {
    for (const [seat, bucket] of this.#actions) if (bucket.full) this.#actions.delete(seat)
    for (const [player, { connections, joins }] of this.#players) {
      if (connections === 0 && joins.full) this.#players.delete(player)
    }
  }
}
