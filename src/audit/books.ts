import { sql } from 'kysely'
import type { Shard } from '../mysql/shard.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

// Each check is one statement, which sees one moment of a live shard.

const BALANCES = sql<{ player_id: string; item: string; ledger: string; balance: string }>`
  SELECT player_id, item, SUM(entered) AS ledger, SUM(held) AS balance FROM (
    SELECT player_id, item, amount AS entered, 0 AS held FROM lasthit_ledger
    UNION ALL SELECT player_id, item, 0, amount FROM lasthit_balances
  ) AS books GROUP BY player_id, item HAVING ledger != balance`

const ENTRIES = sql<{ player_id: string; present: string; written: string }>`
  SELECT player_id, SUM(one) AS present, SUM(entries) AS written FROM (
    SELECT player_id, 1 AS one, 0 AS entries FROM lasthit_ledger
    UNION ALL SELECT player_id, 0, entries FROM lasthit_players
  ) AS books GROUP BY player_id HAVING present != written`

const SOURCES = sql<{ source_kind: string; count: number }>`
  SELECT source_kind, COUNT(*) AS count FROM lasthit_ledger GROUP BY source_kind`

export function auditBooks(shard: Shard, report: AuditReport): Promise<void> {
  const where = (player: string): string => `player ${quoted(player)} on shard ${shard.index}`
  return shard.use(async (db) => {
    for (const { player_id, item, ledger, balance } of (await BALANCES.execute(db)).rows) {
      report.breaches.push(
        `${where(player_id)} holds ${balance} of ${quoted(item)}, but their ledger adds up to ${ledger}`,
      )
    }
    for (const { player_id, present, written } of (await ENTRIES.execute(db)).rows) {
      report.breaches.push(`${where(player_id)} has ${present} ledger rows, but ${written} were written`)
    }
    for (const { source_kind, count } of (await SOURCES.execute(db)).rows) {
      report.ledgerRows += count
      if (source_kind === 'battle') continue
      report.breaches.push(
        `shard ${shard.index} has ${count} ledger rows from the unknown source ${quoted(source_kind)}`,
      )
    }
  }, SCAN_TIMEOUT_MS)
}
