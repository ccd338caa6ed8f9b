import { sql } from 'kysely'
import { IS_OVERDUE, IS_PAID, readBattle } from '../../battle/battle-rows.js'
import { DamagedVerdictError } from '../../battle/closing/outcome-rows.js'
import type { RuleBook } from '../../engine/rule-book.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { readPulse } from '../../store/timeline/pulse-row.js'
import { auditBooks } from './books.js'
import { auditCorrections } from './corrections.js'
import { auditErasures } from './erasures.js'
import { auditEvents } from './events.js'
import { GrantAudit } from './grants.js'
import { auditGuilds } from './guilds.js'
import { auditHolds, auditUsedHolds } from './holds.js'
import { auditJobs } from './jobs.js'
import { auditListings } from './listings.js'
import { auditOutcome } from './outcome.js'
import { auditPlacement } from './placement.js'
import { auditRankings } from './rankings.js'
import { type AuditReport, quoted } from './report.js'
import { auditStaff } from './staff.js'

export type { AuditReport }

const PAGE = 200
/** Grants are normally delivered in milliseconds. */
const PENDING_TOO_LONG_MS = 60_000
const CLOSED_AT = sql<
  number | null
>`(SELECT closed_at FROM lasthit_outcomes WHERE battle_id = lasthit_battles.id)`

export interface AuditScope {
  /** Leaves out the battles that ended before this time and are paid. All else is still checked. */
  readonly since?: Date
}

/** Recomputes from MySQL what should be there, and compares. It may run beside live nodes. */
export async function auditShards(
  shards: Shards,
  rules: RuleBook,
  { since }: AuditScope = {},
): Promise<AuditReport> {
  const report: AuditReport = { battles: 0, outcomes: 0, ledgerRows: 0, breaches: [], notes: [] }
  const grants = await GrantAudit.begin(shards, report)
  let skipped = 0
  for (const shard of shards.all) {
    for await (const { id, status, overdue, paid, due_at, closed_at, now } of battlesOn(shard)) {
      if (since && paid && closed_at !== null && closed_at < since.getTime()) {
        grants.skip(id)
        skipped++
        continue
      }
      report.battles++
      const stored = await readBattle(shard, id).catch((error) => {
        if (!(error instanceof DamagedVerdictError)) throw error
        report.breaches.push(error.message)
      })
      if (!stored) continue
      const { verdict } = stored
      const battle = `battle ${quoted(id)}`
      if (shards.of(id) !== shard)
        report.breaches.push(`${battle} is on shard ${shard.index}, which does not own it`)
      await shard.use((db) => auditListings(db, stored, report))
      if (verdict) {
        report.outcomes++
        await auditOutcome(shard, rules, stored, verdict, report)
        await auditUsedHolds(shards, id, verdict, report)
        const late = status === 'ended' && now - (due_at ?? now) > PENDING_TOO_LONG_MS
        await grants.check(stored.definition, verdict, paid ? 'paid' : late ? 'late' : 'paying')
      } else if (status === 'ended') report.breaches.push(`${battle} has ended, and its outcome is gone`)
      else if (status === 'parked') report.notes.push(`${battle} is parked: ${stored.parkedReason}`)
      else if (overdue) report.breaches.push(`${battle} is overdue: no node has taken it`)
    }
    const behind = (await shard.use(readPulse))?.behind
    if (behind) report.breaches.push(`shard ${shard.index} went back in time: ${behind}`)
    await auditJobs(shards, shard, report)
    await auditErasures(shards, shard, report)
    await auditBooks(shard, report)
    await auditCorrections(shard, report)
    await auditHolds(shards, shard, report)
    await auditPlacement(shards, shard, report)
    await auditRankings(shards, shard, report)
  }
  await grants.finish()
  await auditGuilds(shards, report)
  await auditEvents(shards, report)
  await auditStaff(shards, report)
  if (since) report.notes.push(`battles left out, as they ended before ${since.toISOString()}: ${skipped}`)
  if (report.breaches.length > 0) await noteReplicas(shards, report)
  return report
}

async function noteReplicas(shards: Shards, { notes }: AuditReport): Promise<void> {
  for (const shard of shards.all) {
    const { rows } = await shard.use((db) => sql`SELECT 1 FROM DUAL WHERE @@read_only`.execute(db))
    if (rows.length > 0)
      notes.push(
        `${shard.name} is read-only. A replica that lags shows breaches that a second audit does not`,
      )
  }
}

interface BattleRow {
  readonly id: string
  readonly status: string
  readonly overdue: number
  readonly paid: number
  readonly due_at: number | null
  readonly closed_at: number | null
  readonly now: number
}

async function* battlesOn(shard: Shard): AsyncGenerator<BattleRow> {
  for (let after: string | undefined = ''; after !== undefined; ) {
    const from: string = after
    const page = await shard.use((db) =>
      db
        .selectFrom('lasthit_battles')
        .select(['id', 'status', 'due_at', IS_PAID.as('paid'), IS_OVERDUE.as('overdue'), NOW_MS.as('now')])
        .select(CLOSED_AT.as('closed_at'))
        .where('id', '>', from)
        .orderBy('id')
        .limit(PAGE)
        .execute(),
    )
    yield* page
    after = page[PAGE - 1]?.id
  }
}
