import { type RawBuilder, sql } from 'kysely'
import type { Shard } from '../../store/mysql/shard.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import type { BoardKind } from './tables.js'

export const CLAIM_SIZE = 250
/** How long other nodes leave a claimed result alone, and so how soon a failed write is tried again. */
const CLAIM_MS = 2000

export interface Unranked {
  readonly player_id: string
  readonly battle_id: string
  readonly event: string
  readonly guild: string | null
  readonly contribution: number
  readonly place: number | null
  readonly ended_at: number
}

function among(board: BoardKind, results: readonly Unranked[]): RawBuilder<boolean> {
  const keys = results.map(({ player_id, battle_id }) => sql`(${player_id}, ${battle_id}, ${board})`)
  return sql<boolean>`(player_id, battle_id, board) IN (${sql.join(keys)})`
}

/** Takes the results that have waited longest. Two nodes may take the same, which only wastes work. */
export function claimUnranked(shard: Shard, board: BoardKind): Promise<Unranked[]> {
  return shard.read(async (db) => {
    // Left to itself, MySQL may start from the results, and read them all.
    const { rows } = await sql<Unranked>`
      SELECT u.player_id, u.battle_id, event, guild, contribution, place, ended_at
      FROM lasthit_unranked AS u STRAIGHT_JOIN lasthit_results AS r
        ON r.player_id = u.player_id AND r.battle_id = u.battle_id
      WHERE board = ${board} AND due_at <= ${NOW_MS} ORDER BY due_at LIMIT ${CLAIM_SIZE}`.execute(db)
    if (rows.length === 0) return rows
    await db
      .updateTable('lasthit_unranked')
      .set({ due_at: sql`${NOW_MS} + ${CLAIM_MS}` })
      .where(among(board, rows))
      .execute()
    return rows
  })
}

/** Notes that these results, all of one event, are in Redis. Their count is what shows later that Redis lost some. */
export function markRanked(
  shard: Shard,
  board: BoardKind,
  event: string,
  results: readonly Unranked[],
): Promise<void> {
  return shard.transaction(async (db) => {
    const { numDeletedRows } = await db
      .deleteFrom('lasthit_unranked')
      .where(among(board, results))
      .executeTakeFirstOrThrow()
    await db
      .insertInto('lasthit_ranked')
      .values({ event, board, results: Number(numDeletedRows) })
      .onDuplicateKeyUpdate({ results: sql`results + VALUES(results)` })
      .execute()
  })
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
