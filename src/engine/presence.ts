import type { FoldState } from './state.js'

/** A node with players writes to the log this often, so that the players of a dead one can be shown offline. */
export const PRESENCE_MS = 10_000
const OFFLINE_MS = 3 * PRESENCE_MS
/** Far longer than a batch stays in Redis. If one did come again, its actions and orders would still count once. */
const FORGET_NODE_MS = 10 * 60 * 1000

/** Shows the players of a silent node as offline. It goes through the seats only when a node may have changed. */
export class Presence {
  readonly #state: FoldState
  #refreshAt = Number.NEGATIVE_INFINITY

  constructor(state: FoldState) {
    this.#state = state
  }

  noteBatch(node: string, serial: number): void {
    const { nodes, stamp, format } = this.#state
    if (!this.#isOnline(node)) this.#refreshAt = stamp
    if (format > 1 && !nodes.has(node)) {
      for (const [other, latest] of nodes) if (stamp - latest.stamp > FORGET_NODE_MS) nodes.delete(other)
    }
    nodes.set(node, { serial, stamp })
  }

  refresh(): void {
    const state = this.#state
    if (state.stamp < this.#refreshAt) return
    for (const { node, player } of state.seats) player.online = node !== null && this.#isOnline(node)
    const online = [...state.nodes].filter(([node]) => this.#isOnline(node))
    this.#refreshAt = Math.min(state.stamp, ...online.map(([, { stamp }]) => stamp)) + OFFLINE_MS
  }

  #isOnline(node: string): boolean {
    const latest = this.#state.nodes.get(node)
    return latest !== undefined && this.#state.stamp - latest.stamp < OFFLINE_MS
  }
}

/** The stamp at which some player goes offline unless their node writes; Infinity if nobody is online. */
export function nextOfflineStamp({ seats, nodes }: FoldState): number {
  let first = Number.POSITIVE_INFINITY
  for (const [name, { stamp }] of nodes) {
    if (stamp < first && seats.some(({ node, player }) => node === name && player.online)) first = stamp
  }
  return first + OFFLINE_MS
}
