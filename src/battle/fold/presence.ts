import type { FoldState } from './state.js'

/** A node with players writes to the log this often, so that the players of a dead one can be shown offline. */
export const PRESENCE_MS = 10_000
const OFFLINE_MS = 3 * PRESENCE_MS
/** Far longer than a batch stays in Redis. If one did come again, its actions and orders would still count once. */
const FORGET_NODE_MS = 10 * 60 * 1000

export function noteBatch(state: FoldState, node: string, serial: number): void {
  const { nodes, stamp } = state
  if (state.format > 1 && !nodes.has(node)) {
    for (const [other, latest] of nodes) if (stamp - latest.stamp > FORGET_NODE_MS) nodes.delete(other)
  }
  nodes.set(node, { serial, stamp })
}

export function refreshPresence({ seats, nodes, stamp }: FoldState): void {
  for (const { node, player } of seats) {
    player.online = node !== null && stamp - (nodes.get(node)?.stamp ?? 0) < OFFLINE_MS
  }
}

/** The stamp at which some player goes offline unless their node writes; Infinity if nobody is online. */
export function nextOfflineStamp({ seats, nodes }: FoldState): number {
  let first = Number.POSITIVE_INFINITY
  for (const { node, player } of seats) {
    if (player.online && node !== null) first = Math.min(first, nodes.get(node)?.stamp ?? first)
  }
  return first + OFFLINE_MS
}
