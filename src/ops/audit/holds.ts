import { sql } from 'kysely'
import type { StoredBattle } from '../../battle/battle-rows.js'
import { JOBS } from '../../battle/job-kinds.js'
import type { Verdict } from '../../engine/verdict.js'
import { HOLD_JOB, HOLD_OF_ENTRY } from '../../ledger/holds/hold.js'
import { hasJob } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

type HoldRow = { player_id: string; battle_id: string; hold: number }

/** Each line of a cost has a hold, and has its opposite as a refund if, and only if, that hold is returned. */
const UNBALANCED = sql<HoldRow & { status: string | null }>`
  SELECT DISTINCT l.player_id, l.battle_id, l.hold, h.status FROM (
    SELECT player_id, source_id AS battle_id, MIN(${HOLD_OF_ENTRY}) AS hold, SUM(amount) AS net,
      SUM(source_kind = 'cost') AS costs, SUM(source_kind = 'refund') AS refunds, COUNT(DISTINCT item) AS items
    FROM lasthit_ledger WHERE source_kind IN ('cost', 'refund') GROUP BY player_id, source_id, source_index
  ) AS l LEFT JOIN lasthit_holds AS h ON h.player_id = l.player_id AND h.battle_id = l.battle_id AND h.hold = l.hold
  WHERE h.hold IS NULL OR costs != 1 OR items != 1 OR refunds != (h.status = 'returned') OR (refunds > 0 AND net != 0)`

/** Of a row of `lasthit_holds`: its own job is still to see to it. */
const IS_UNDECIDED = sql<number>`EXISTS (SELECT 1 FROM lasthit_jobs
  WHERE owner_id = player_id AND kind = ${HOLD_JOB} AND job_key = CONCAT(hold, ' ', battle_id))`

function nameOf({ player_id, battle_id, hold }: HoldRow): string {
  return `hold ${hold} of player ${quoted(player_id)} in battle ${quoted(battle_id)}`
}

/** Checks a shard's holds against its ledger, and that each one which a battle has or keeps has that battle. */
export async function auditHolds(shards: Shards, shard: Shard, { breaches }: AuditReport): Promise<void> {
  for (const row of (await shard.use((db) => UNBALANCED.execute(db), SCAN_TIMEOUT_MS)).rows)
    breaches.push(`${nameOf(row)} is ${row.status ?? 'missing'}, and its ledger rows do not agree`)
  const battles = await shard.use(
    (db) =>
      db
        .selectFrom('lasthit_holds')
        .select(['battle_id', sql<number>`MAX(status = 'used')`.as('used')])
        .where('status', '!=', 'returned')
        .where(IS_UNDECIDED, '=', 0)
        .groupBy('battle_id')
        .execute(),
    SCAN_TIMEOUT_MS,
  )
  for (const { battle_id: id, used } of battles) {
    const battle = await shards
      .of(id)
      .use((db) =>
        db
          .selectFrom('lasthit_battles')
          .leftJoin('lasthit_outcomes', 'battle_id', 'id')
          .select('closed_at')
          .where('id', '=', id)
          .executeTakeFirst(),
      )
    const lacks = !battle ? 'does not exist' : used && battle.closed_at === null && 'has no outcome'
    if (lacks) breaches.push(`shard ${shard.index} keeps holds for battle ${quoted(id)}, which ${lacks}`)
  }
}

/** Checks the holds of a battle, on every shard, against what its outcome says is used. */
export async function auditSettlement(
  shards: Shards,
  { definition: { id, takesHolds } }: StoredBattle,
  { usedHolds = [] }: Verdict,
  { breaches, notes }: AuditReport,
): Promise<void> {
  if (!takesHolds) return
  // Read first, so that a settlement in between can't look as if it had missed a hold.
  const { settling } = await shards.of(id).use((db) =>
    db
      .selectFrom('lasthit_battles')
      .select(sql<number>`status != 'ended' OR ${hasJob('id', [JOBS.settle])}`.as('settling'))
      .where('id', '=', id)
      .executeTakeFirstOrThrow(),
  )
  const unseen = new Set(
    usedHolds.flatMap(([player_id, holds]) =>
      holds.map((hold) => nameOf({ player_id, battle_id: id, hold })),
    ),
  )
  for (const shard of shards.all) {
    const rows = await shard.use(
      (db) =>
        db
          .selectFrom('lasthit_holds')
          .select(['player_id', 'battle_id', 'hold', 'status', IS_UNDECIDED.as('undecided')])
          .where('battle_id', '=', id)
          .execute(),
      SCAN_TIMEOUT_MS,
    )
    for (const row of rows) {
      const name = nameOf(row)
      const due = unseen.delete(name) ? 'used' : 'returned'
      if (row.status === 'open' && (settling || row.undecided)) notes.push(`${name} is still to be ${due}`)
      else if (row.status !== due) breaches.push(`${name} is ${row.status}, and the outcome has it ${due}`)
    }
  }
  for (const name of unseen) breaches.push(`${name} was used, and no shard has it`)
}
