import { sql } from 'kysely'
import { ROW_HASH } from '../../ledger/checksum.js'
import { REQUEST_KINDS, SOURCE_KINDS } from '../../ledger/grant-hook.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

// Each check is one statement, which sees one moment of a live shard.

const BALANCES = sql<{ player_id: string; item: string; ledger: string; balance: string }>`
  SELECT player_id, item, SUM(entered) AS ledger, SUM(held) AS balance FROM (
    SELECT player_id, item, amount AS entered, 0 AS held, ${ROW_HASH} AS checksum FROM lasthit_ledger
    UNION ALL SELECT player_id, item, 0, amount, CAST(checksum AS UNSIGNED) FROM lasthit_balances
  ) AS books GROUP BY player_id, item HAVING ledger != balance OR BIT_XOR(checksum) != 0`

const ENTRIES = sql<{ player_id: string; present: string; written: string }>`
  SELECT player_id, SUM(one) AS present, SUM(entries) AS written FROM (
    SELECT player_id, 1 AS one, 0 AS entries FROM lasthit_ledger
    UNION ALL SELECT player_id, 0, entries FROM lasthit_players
  ) AS books GROUP BY player_id HAVING present != written`

const REQUESTS = sql<{ player_id: string; request_key: string; posted: number }>`
  SELECT player_id, request_key, MAX(in_ledger) AS posted FROM (
    SELECT player_id, source_id AS request_key, 1 AS in_ledger, 0 AS accepted FROM lasthit_ledger
      WHERE source_kind IN (${sql.join(REQUEST_KINDS)})
    UNION ALL SELECT player_id, request_key, 0, 1 FROM lasthit_requests WHERE refused = 0
  ) AS requests GROUP BY player_id, request_key HAVING posted != MAX(accepted)`

const REVERSALS = sql<{ player_id: string; entry: number }>`
  SELECT r.player_id, r.entry FROM lasthit_ledger AS r
  LEFT JOIN lasthit_ledger AS l ON l.player_id = r.player_id AND l.entry = CAST(r.source_id AS SIGNED)
    AND l.item = r.item AND l.amount = -r.amount AND l.source_kind != 'reversal' AND r.source_index = 0
  WHERE r.source_kind = 'reversal' AND l.entry IS NULL`

const SOURCES = sql<{ source_kind: string; count: number }>`
  SELECT source_kind, COUNT(*) AS count FROM lasthit_ledger GROUP BY source_kind`

export function auditBooks(shard: Shard, report: AuditReport): Promise<void> {
  const breach = (player: string, what: string): void => {
    report.breaches.push(`player ${quoted(player)} on shard ${shard.index} ${what}`)
  }
  return shard.use(async (db) => {
    for (const { player_id, item, ledger, balance } of (await BALANCES.execute(db)).rows) {
      if (ledger === balance)
        breach(player_id, `has ledger rows for ${quoted(item)} that are not as they were written`)
      else breach(player_id, `holds ${balance} of ${quoted(item)}, but their ledger adds up to ${ledger}`)
    }
    for (const { player_id, present, written } of (await ENTRIES.execute(db)).rows) {
      breach(player_id, `has ${present} ledger rows, but ${written} were written`)
    }
    for (const { player_id, request_key, posted } of (await REQUESTS.execute(db)).rows) {
      const what = posted ? 'ledger rows and no receipt' : 'a receipt and no ledger rows'
      breach(player_id, `has ${what} for the idempotency key ${quoted(request_key)}`)
    }
    for (const { player_id, entry } of (await REVERSALS.execute(db)).rows) {
      breach(player_id, `has a reversal, entry ${entry}, that is not the opposite of the entry it names`)
    }
    for (const { source_kind, count } of (await SOURCES.execute(db)).rows) {
      report.ledgerRows += count
      if (SOURCE_KINDS.some((kind) => kind === source_kind)) continue
      report.breaches.push(
        `shard ${shard.index} has ${count} ledger rows from the unknown source ${quoted(source_kind)}`,
      )
    }
  }, SCAN_TIMEOUT_MS)
}
