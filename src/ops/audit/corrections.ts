import { sql } from 'kysely'
import type { Shard } from '../../store/mysql/shard.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

// One statement, which sees one moment of a live shard.
const MISMATCHES = sql<{ player_id: string; battle: string; item: string; ledger: string; record: string }>`
  SELECT player_id, battle, item, SUM(entered) AS ledger, SUM(moved) AS record FROM (
    SELECT player_id, source_id AS battle, item, amount AS entered, 0 AS moved FROM lasthit_ledger
      WHERE source_kind = 'correction'
    UNION ALL SELECT player_id, battle_id, item, 0, moved FROM lasthit_corrected_items
  ) AS corrections GROUP BY player_id, battle, item HAVING ledger != record`

/** The records are what keeps a correction from moving an item twice, so they must agree with the ledger. */
export async function auditCorrections(shard: Shard, { breaches }: AuditReport): Promise<void> {
  const { rows } = await shard.use((db) => MISMATCHES.execute(db), SCAN_TIMEOUT_MS)
  for (const { player_id, battle, item, ledger, record } of rows) {
    const what = `corrections of battle ${quoted(battle)} moved ${record} of ${quoted(item)}`
    breaches.push(
      `${what} for player ${quoted(player_id)} on shard ${shard.index}, but the ledger has ${ledger}`,
    )
  }
}
