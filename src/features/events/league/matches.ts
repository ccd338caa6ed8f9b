import { hash } from 'node:crypto'
import type { Insertable } from 'kysely'
import type { Tables } from '../../../store/mysql/tables.js'
import type { EventState } from '../event-rows.js'
import type { Pair } from './pairing.js'

export type NewMatch = Insertable<Tables['lasthit_league_matches']>

interface Field {
  readonly guilds: readonly string[]
  readonly pairs: readonly Pair[]
  readonly rosters: ReadonlyMap<string, readonly string[]>
}

/** Makes a war of each pair, or a forfeit if a side is empty, and a bye of each guild that is left. */
export function planMatches(
  { id, createdAt }: EventState,
  { round, startsAt, maxTeamSize }: { round: number; startsAt: number; maxTeamSize: number },
  { guilds, pairs, rosters }: Field,
): NewMatch[] {
  // Hashed, since the event's ID may already be as long as an ID can be.
  const prefix = `league-${hash('sha256', `${createdAt}:${id}`).slice(0, 12)}-${round}`
  const contests = pairs.map(([home, away], index) => {
    const teams = [home, away].map((guild) => ({
      id: guild,
      players: rosters.get(guild)?.slice(0, maxTeamSize),
    }))
    const [hasHome, hasAway] = [rosters.has(home), rosters.has(away)]
    if (hasHome && hasAway)
      return {
        kind: 'war',
        home,
        away,
        battle: `${prefix}-${index + 1}`,
        teams: JSON.stringify(teams),
      } as const
    const result = hasHome ? 'home' : hasAway ? 'away' : 'none'
    return { kind: 'forfeit', home, away, result, ended_at: startsAt } as const
  })
  const paired = new Set(pairs.flat())
  // An empty guild forfeits its bye too, or it would earn points by doing nothing.
  const byes = guilds
    .filter((guild) => !paired.has(guild))
    .map(
      (home) =>
        ({ kind: 'bye', home, result: rosters.has(home) ? 'home' : 'none', ended_at: startsAt }) as const,
    )
  return [...contests, ...byes].map((match, index) => ({ event_id: id, round, slot: index + 1, ...match }))
}
