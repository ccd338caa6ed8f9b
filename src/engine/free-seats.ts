import type { Fold } from './fold.js'
import { DEFAULT_MAX_PLAYERS, seatsTaken } from './seats.js'

/** How many more players could join, of those for whom no seat is kept. A battle with rosters takes none. */
export function freeSeatsOf({ definition, state, ended }: Fold): number {
  if (ended || definition.teams.length > 0) return 0
  return Math.max(
    0,
    (definition.config.maxPlayers ?? DEFAULT_MAX_PLAYERS) - seatsTaken(definition, state.seats),
  )
}
