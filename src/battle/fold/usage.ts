import type { Command } from './log-format.js'
import type { FoldState } from './state.js'

/** A command counts toward its player's limit once for each so many bytes, or part of them. */
export const BYTES_PER_COMMAND = 128
const MAX_REFUSED_PLAYERS = 1000

/** Of the players who were refused a seat only the latest are remembered, and one who keeps trying is among them. */
export function chargeCommand(
  { usage, seats }: FoldState,
  command: Command,
  isSeated: (player: string) => boolean,
): void {
  const player = command[1]
  const bytes = Buffer.byteLength(JSON.stringify(command))
  const used = (usage.get(player) ?? 0) + Math.ceil(bytes / BYTES_PER_COMMAND)
  // A map keeps the order of insertion.
  if (command[0] === 'join') usage.delete(player)
  usage.set(player, used)
  if (usage.size <= seats.length + MAX_REFUSED_PLAYERS) return
  for (const other of usage.keys()) {
    if (!isSeated(other) && usage.delete(other)) return
  }
}
