import { type Selectable, sql } from 'kysely'
import type { Shard } from '../../../store/mysql/shard.js'
import type { Db, Tables } from '../../../store/mysql/tables.js'
import type { StoredEvent } from '../event-rows.js'
import { startAfter } from './schedule.js'

export type Round = Tables['lasthit_league_rounds']
export type Match = Omit<Selectable<Tables['lasthit_league_matches']>, 'event_id' | 'round' | 'teams'>

export function selectRound(db: Db, event_id: string, round: number): Promise<Round | undefined> {
  return db
    .selectFrom('lasthit_league_rounds')
    .selectAll()
    .where((eb) => eb.and({ event_id, round }))
    .executeTakeFirst()
}

export function readLastRound(
  shard: Shard,
  event: string,
): Promise<Pick<Round, 'round' | 'scheduled_at'> | undefined> {
  return shard.use((db) =>
    db
      .selectFrom('lasthit_league_rounds')
      .select(['round', 'scheduled_at'])
      .where('event_id', '=', event)
      .orderBy('round', 'desc')
      .limit(1)
      .executeTakeFirst(),
  )
}

/** The first round that is neither paired nor skipped, if the event has room for one. */
export async function nextRoundOf(
  shard: Shard,
  { id, definition: { league }, definedAt, closesAt }: StoredEvent,
): Promise<{ round: number; scheduledAt: number } | undefined> {
  if (!league) return undefined
  const { round = 0, scheduled_at = 0 } = (await readLastRound(shard, id)) ?? {}
  // A cron expression has no first time of its own.
  const after = Array.isArray(league.rounds) ? scheduled_at : Math.max(scheduled_at, definedAt)
  const scheduledAt = startAfter(league.rounds, after)
  return scheduledAt < closesAt ? { round: round + 1, scheduledAt } : undefined
}

export function selectMatches(db: Db, event_id: string, round: number): Promise<Match[]> {
  return db
    .selectFrom('lasthit_league_matches')
    .select(['slot', 'kind', 'home', 'away', 'battle', 'result', 'ended_at', 'home_score', 'away_score'])
    .where((eb) => eb.and({ event_id, round }))
    .orderBy('slot')
    .execute()
}

/** Call it first in the transaction of each change to rounds or matches. */
export async function noteLeagueChange(db: Db, event: string): Promise<void> {
  await db
    .updateTable('lasthit_events')
    .set({ league_changes: sql`league_changes + 1` })
    .where('event_id', '=', event)
    .execute()
}
