import { IS_OVERDUE, IS_PAID, readBattle } from '../../battle/battle-rows.js'
import { DamagedVerdictError } from '../../battle/closing/outcome-rows.js'
import type { RuleBook } from '../../engine/rule-book.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { auditBooks } from './books.js'
import { GrantAudit } from './grants.js'
import { auditGuilds } from './guilds.js'
import { auditJobs } from './jobs.js'
import { auditListings } from './listings.js'
import { auditOutcome } from './outcome.js'
import { auditPlacement } from './placement.js'
import { auditRankings } from './rankings.js'
import { type AuditReport, quoted } from './report.js'

export type { AuditReport }

const PAGE = 200
/** Grants are normally delivered in milliseconds. */
const PENDING_TOO_LONG_MS = 60_000

/** Recomputes from MySQL what should be there, and compares. It may run beside live nodes. */
export async function auditShards(shards: Shards, rules: RuleBook): Promise<AuditReport> {
  const report: AuditReport = { battles: 0, outcomes: 0, ledgerRows: 0, breaches: [], notes: [] }
  const grants = await GrantAudit.begin(shards, report)
  for (const shard of shards.all) {
    for await (const { id, status, overdue, paid, due_at, now } of battlesOn(shard)) {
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
        const late = status === 'ended' && now - (due_at ?? now) > PENDING_TOO_LONG_MS
        await grants.check(stored.definition, verdict, paid ? 'paid' : late ? 'late' : 'paying')
      } else if (status === 'ended') report.breaches.push(`${battle} has ended, and its outcome is gone`)
      else if (status === 'parked') report.notes.push(`${battle} is parked: ${stored.parkedReason}`)
      else if (overdue) report.breaches.push(`${battle} is overdue: no node has taken it`)
    }
    await auditJobs(shards, shard, report)
    await auditBooks(shard, report)
    await auditPlacement(shards, shard, report)
    await auditRankings(shards, shard, report)
  }
  await grants.finish()
  await auditGuilds(shards, report)
  return report
}

interface BattleRow {
  readonly id: string
  readonly status: string
  readonly overdue: number
  readonly paid: number
  readonly due_at: number | null
  readonly now: number
}

async function* battlesOn(shard: Shard): AsyncGenerator<BattleRow> {
  for (let after: string | undefined = ''; after !== undefined; ) {
    const from: string = after
    const page = await shard.use((db) =>
      db
        .selectFrom('lasthit_battles')
        .select(['id', 'status', 'due_at', IS_PAID.as('paid'), IS_OVERDUE.as('overdue'), NOW_MS.as('now')])
        .where('id', '>', from)
        .orderBy('id')
        .limit(PAGE)
        .execute(),
    )
    yield* page
    after = page[PAGE - 1]?.id
  }
}
