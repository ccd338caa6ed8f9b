import { sql } from 'kysely'
import { findBattle } from '../../battle/battle-rows.js'
import { DamagedVerdictError } from '../../battle/closing/outcome-rows.js'
import { JOBS } from '../../battle/job-kinds.js'
import type { Verdict } from '../../engine/verdict.js'
import { HOLD_JOB, HOLD_OF_ENTRY } from '../../ledger/holds/hold.js'
import { hasJob } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

type HoldRow = { player_id: string; battle_id: string; hold: number }
type Kept = { id: string; used: number; waiting: string | null }

/** Each line of a cost has a hold, and has its opposite as a refund if, and only if, that hold is returned. */
const UNBALANCED = sql<HoldRow & { status: string | null }>`
  SELECT DISTINCT l.player_id, l.battle_id, l.hold, h.status FROM (
    SELECT player_id, source_id AS battle_id, MIN(${HOLD_OF_ENTRY}) AS hold, SUM(amount) AS net,
      SUM(source_kind = 'cost') AS costs, SUM(source_kind = 'refund') AS refunds, COUNT(DISTINCT item) AS items
    FROM lasthit_ledger WHERE source_kind IN ('cost', 'refund') GROUP BY player_id, source_id, source_index
  ) AS l LEFT JOIN lasthit_holds AS h ON h.player_id = l.player_id AND h.battle_id = l.battle_id AND h.hold = l.hold
  WHERE h.hold IS NULL OR costs != 1 OR items != 1 OR refunds != (h.status = 'returned') OR (refunds > 0 AND net != 0)`

/** Of a row of `lasthit_holds`: its own job is still to see to it. */
export const IS_UNDECIDED = sql<number>`EXISTS (SELECT 1 FROM lasthit_jobs
  WHERE owner_id = player_id AND kind = ${HOLD_JOB} AND job_key = CONCAT(hold, ' ', battle_id))`

/** For each battle: how many holds are used, and one player who has an open one. */
const KEPT = sql<Kept>`
  SELECT battle_id AS id, COUNT(IF(status = 'used', 1, NULL)) AS used, MIN(IF(status = 'open', player_id, NULL)) AS waiting
  FROM lasthit_holds WHERE status != 'returned' AND NOT ${IS_UNDECIDED} GROUP BY battle_id`

function nameOf({ player_id, battle_id, hold }: HoldRow): string {
  return `hold ${hold} of player ${quoted(player_id)} in battle ${quoted(battle_id)}`
}

/** Checks a shard's holds against its ledger, and that it keeps none which their battles did not use. */
export async function auditHolds(shards: Shards, shard: Shard, { breaches }: AuditReport): Promise<void> {
  for (const row of (await shard.use((db) => UNBALANCED.execute(db), SCAN_TIMEOUT_MS)).rows)
    breaches.push(`${nameOf(row)} is ${row.status ?? 'missing'}, and its ledger rows do not agree`)
  for (const kept of (await shard.use((db) => KEPT.execute(db), SCAN_TIMEOUT_MS)).rows) {
    const fault = await faultIn(shards, shard, kept).catch((error) => {
      // The audit of battles names that one.
      if (!(error instanceof DamagedVerdictError)) throw error
    })
    if (fault) breaches.push(`shard ${shard.index} keeps holds for battle ${quoted(kept.id)}, which ${fault}`)
  }
}

async function faultIn(shards: Shards, shard: Shard, { id, used, waiting }: Kept): Promise<string | false> {
  const home = shards.of(id)
  const stored = await findBattle(home, id)
  if (!stored) return 'does not exist'
  const due = (stored.verdict?.usedHolds ?? [])
    .filter(([player]) => shards.of(player) === shard)
    .reduce((sum, [, holds]) => sum + holds.length, 0)
  if (used > due) return `used ${due} of them, not ${used}`
  if (waiting === null || stored.status !== 'ended') return false
  const { settling } = await home.use((db) =>
    db
      .selectFrom('lasthit_battles')
      .select(hasJob('id', [JOBS.settle]).as('settling'))
      .where('id', '=', id)
      .executeTakeFirstOrThrow(),
  )
  // Read again, since the battle may have settled after the scan.
  const left = settling ? [] : await readHolds(shard, id, [waiting])
  const isForgotten = left.some(({ status, undecided }) => status === 'open' && !undecided)
  return isForgotten && `has settled without those of player ${quoted(waiting)}`
}

/** Checks that each hold which an outcome used was taken, and has not been returned. */
export async function auditUsedHolds(
  shards: Shards,
  battle_id: string,
  { usedHolds = [] }: Verdict,
  { breaches }: AuditReport,
): Promise<void> {
  for (const [shard, holders] of shards.group(usedHolds, ([player]) => player)) {
    const rows = await readHolds(
      shard,
      battle_id,
      holders.map(([player]) => player),
    )
    const statuses = new Map(
      rows.map((row) => [nameOf(row), row.purpose === 'lost' ? 'written off' : row.status]),
    )
    for (const [player_id, holds] of holders) {
      for (const name of holds.map((hold) => nameOf({ player_id, battle_id, hold }))) {
        const status = statuses.get(name) ?? 'missing'
        if (status === 'missing' || status === 'returned') breaches.push(`${name} was used, and is ${status}`)
      }
    }
  }
}

export function readHolds(
  shard: Shard,
  battle: string,
  players: readonly string[],
): Promise<(HoldRow & { purpose: string; status: string; undecided: number })[]> {
  return shard.use(
    (db) =>
      db
        .selectFrom('lasthit_holds')
        .select(['player_id', 'battle_id', 'hold', 'purpose', 'status', IS_UNDECIDED.as('undecided')])
        .where('player_id', 'in', players)
        .where('battle_id', '=', battle)
        .execute(),
    SCAN_TIMEOUT_MS,
  )
}
