import type { RosterEntry } from '../../client/index.js'
import { playerTableIn } from '../generic/player-table.js'
import type { Scene } from './scene.js'

export interface Standings {
  /** Best first, and then those without a rank. */
  readonly players: readonly RosterEntry[]
  /** The column of the view that they are ranked by, if the rules give no ranking yet. */
  readonly by: string | null
}

export function standingsOf({ roster, view, over }: Pick<Scene, 'roster' | 'view' | 'over'>): Standings {
  const table = over || roster.some(({ rank }) => rank !== null) ? null : playerTableIn(view, roster)
  const places = new Map(
    table?.rows
      .filter(({ player }) => !player.kicked)
      .map(({ player, score }, index) => [player.id, { rank: index + 1, contribution: score }]),
  )
  const last = roster.length + 1
  const players = roster
    .map((player) => ({ ...player, ...places.get(player.id) }))
    .sort((a, b) => (a.rank ?? last) - (b.rank ?? last))
  return { players, by: table?.score ?? null }
}
