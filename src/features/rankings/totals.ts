import { sql } from 'kysely'
import type { Shard } from '../../store/mysql/shard.js'
import type { Db } from '../../store/mysql/tables.js'
import type { BoardKind, Total } from './tables.js'

export const BOARD_KINDS = ['players', 'guilds'] as const satisfies BoardKind[]
export const MAX_TOTAL = Number.MAX_SAFE_INTEGER
const PLACES = 1000

/** Where each kind of board has its totals. */
export const TOTALS = {
  players: { table: 'lasthit_player_totals', id: 'player_id' },
  guilds: { table: 'lasthit_guild_totals', id: 'guild_id' },
} as const

/** A player's or a guild's total. */
export interface Score extends Total {
  readonly id: string
}

/**
 * When a result was earned: the battle's end, then the player's place in it. A total's arrival is the latest
 * of its results', so ties do not depend on the order in which results are delivered.
 */
export function arrivalOf(endedAt: number, place: number | null): number {
  return endedAt * PLACES + Math.min(place ?? PLACES, PLACES) - 1
}

/** The same, of a row of `lasthit_results`. */
export const ARRIVAL = sql<number>`ended_at * ${PLACES} + LEAST(COALESCE(place, ${PLACES}), ${PLACES}) - 1`

export function timeOf(arrival: number): Date {
  return new Date(Math.floor(arrival / PLACES))
}

/** Adds each score to its total, which stays locked. Totals stop at the limit rather than hold up a reward. */
export async function addToTotals(db: Db, board: BoardKind, scores: readonly Score[]): Promise<void> {
  const { table, id: column } = TOTALS[board]
  const order = (score: Score): string => `${score.id}\0${score.event}`
  await db
    .insertInto(table)
    .values(
      scores
        .toSorted((a, b) => (order(a) < order(b) ? -1 : 1))
        .map(({ id, ...total }) => ({ [column]: id, ...total })),
    )
    .onDuplicateKeyUpdate({
      // First, while `total` still has its old value.
      arrival: sql`IF(total = ${MAX_TOTAL}, arrival, GREATEST(arrival, VALUES(arrival)))`,
      total: sql`LEAST(total + VALUES(total), ${MAX_TOTAL})`,
      results: sql`results + VALUES(results)`,
    })
    .execute()
}

export async function readTotals(
  db: Db,
  board: BoardKind,
  wanted: readonly Pick<Score, 'id' | 'event'>[],
): Promise<Score[]> {
  const { table, id } = TOTALS[board]
  const keys = wanted.map((key) => sql`(${key.id}, ${key.event})`)
  const { rows } = await sql<Score>`
    SELECT ${sql.ref(id)} AS id, event, total, arrival, results FROM ${sql.table(table)}
    WHERE (${sql.ref(id)}, event) IN (${sql.join(keys)})`.execute(db)
  return rows
}

/** A page of an event's totals on one shard. No index begins with the event, so this walks past other events'. */
export async function scanTotals(
  db: Db,
  board: BoardKind,
  event: string,
  after: string,
  limit: number,
): Promise<Score[]> {
  const { table, id } = TOTALS[board]
  const { rows } = await sql<Score>`
    SELECT ${sql.ref(id)} AS id, event, total, arrival, results FROM ${sql.table(table)}
    WHERE ${sql.ref(id)} > ${after} AND event = ${event} ORDER BY ${sql.ref(id)} LIMIT ${limit}`.execute(db)
  return rows
}

export async function countRanked(shard: Shard, board: BoardKind, event: string): Promise<number> {
  const row = await shard.use((db) =>
    db
      .selectFrom('lasthit_ranked')
      .select('results')
      .where('event', '=', event)
      .where('board', '=', board)
      .executeTakeFirst(),
  )
  return row?.results ?? 0
}
