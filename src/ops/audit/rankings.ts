import { type RawBuilder, sql } from 'kysely'
import type { BoardKind } from '../../features/rankings/tables.js'
import { ARRIVAL, BOARD_KINDS, MAX_TOTAL, TOTALS } from '../../features/rankings/totals.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { auditCredits } from './guild-credits.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

/** What each kind of total adds up. It is written in the same transaction as the total. */
const PARTS = {
  players: sql`SELECT player_id AS id, event, contribution, ${ARRIVAL} AS arrival FROM lasthit_results
    WHERE event IS NOT NULL AND contribution > 0`,
  guilds: sql`SELECT guild_id AS id, event, contribution, arrival FROM lasthit_guild_credits`,
}

function wrongTotals(board: BoardKind): RawBuilder<{ id: string; event: string; due: string; held: string }> {
  const { table, id } = TOTALS[board]
  return sql`
    SELECT id, event, LEAST(SUM(contribution), ${MAX_TOTAL}) AS due, SUM(total) AS held FROM (
      SELECT id, event, contribution, 0 AS total, arrival AS earned, 0 AS arrival, 1 AS results
        FROM (${PARTS[board]}) AS parts
      UNION ALL SELECT ${sql.ref(id)}, event, 0, total, 0, arrival, -results FROM ${sql.table(table)}
    ) AS totals GROUP BY id, event
    HAVING due != held OR SUM(results) != 0 OR (held < ${MAX_TOTAL} AND MAX(earned) != MAX(arrival))`
}

/** Checks the totals on one shard against the results that they add up, wherever those are. */
export async function auditRankings(shards: Shards, shard: Shard, report: AuditReport): Promise<void> {
  for (const board of BOARD_KINDS) {
    const { rows } = await shard.use((db) => wrongTotals(board).execute(db), SCAN_TIMEOUT_MS)
    for (const { id, event, due, held } of rows) {
      const who = `${board === 'players' ? 'player' : 'guild'} ${quoted(id)} on shard ${shard.index}`
      const why = due === held ? 'its time or its count of results is wrong' : `the results add up to ${due}`
      report.breaches.push(`${who} has a total of ${held} in event ${quoted(event)}, but ${why}`)
    }
  }
  await auditCredits(shards, shard, report)
}
