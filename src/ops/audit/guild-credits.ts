import { type RawBuilder, sql } from 'kysely'
import type { Credit } from '../../features/rankings/guild-credits.js'
import { rankJobOf } from '../../features/rankings/jobs.js'
import { ARRIVAL } from '../../features/rankings/totals.js'
import { canonicalJson } from '../../protocol/json.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

const PAGE = 500
/** A result normally reaches its guild in milliseconds. */
const PENDING_TOO_LONG_MS = 60_000

const CREDIT_OF_RESULT = sql`guild AS guild_id, battle_id, player_id AS member_id, event, contribution, ${ARRIVAL} AS arrival`

/**
 * Checks that each of a shard's results has its credit on the guild's shard, and each of its credits a result.
 * Both times the side that was written later is read first, so live traffic shows no false breach.
 */
export async function auditCredits(shards: Shards, shard: Shard, report: AuditReport): Promise<void> {
  const onPending = (credit: Credit, ageMs: number): void => {
    if (ageMs > PENDING_TOO_LONG_MS) report.breaches.push(`${describeCredit(credit)} is long pending`)
    else report.notes.push(`${describeCredit(credit)} is still pending`)
  }
  for await (const credit of missingCredits(shards, shard, onPending))
    report.breaches.push(`${describeCredit(credit)} is missing from the guild's total, or differs there`)
  for await (const credit of unearnedCredits(shards, shard))
    report.breaches.push(
      `${describeCredit(credit)} is counted on shard ${shard.index}, but no result says so`,
    )
}

export function describeCredit({ guild_id, battle_id, member_id }: Credit): string {
  return `what player ${quoted(member_id)} scored for guild ${quoted(guild_id)} in battle ${quoted(battle_id)}`
}

/** The credits that a shard's results have earned, and that neither their guilds have nor a job is bringing. */
export async function* missingCredits(
  shards: Shards,
  shard: Shard,
  onPending?: (credit: Credit, ageMs: number) => void,
): AsyncGenerator<Credit> {
  for await (const page of pages<Credit & { pending: number; ageMs: number }>(shard, resultsAfter)) {
    const owed = page.map(({ pending, ageMs, ...credit }) => ({ credit, pending, ageMs }))
    const settled = owed.filter(({ pending }) => !pending).map(({ credit }) => credit)
    yield* await lacking(
      shards.group(settled, (credit) => credit.guild_id),
      storedCredits,
    )
    for (const { credit, pending, ageMs } of owed) if (pending) onPending?.(credit, ageMs)
  }
}

/** The credits on a shard that no result has earned. */
export async function* unearnedCredits(shards: Shards, shard: Shard): AsyncGenerator<Credit> {
  for await (const page of pages<Credit>(shard, creditsAfter))
    yield* await lacking(
      shards.group(page, (credit) => credit.member_id),
      earnedCredits,
    )
}

function resultsAfter(last?: Credit): RawBuilder<unknown> {
  const { member_id = '', battle_id = '' } = last ?? {}
  return sql`
    SELECT ${CREDIT_OF_RESULT}, ${NOW_MS} - paid_at AS ageMs, EXISTS (SELECT 1 FROM lasthit_jobs
      WHERE owner_id = r.player_id AND kind = ${rankJobOf('guilds')} AND job_key = r.battle_id) AS pending
    FROM lasthit_results AS r
    WHERE player_id >= ${member_id} AND (player_id, battle_id) > (${member_id}, ${battle_id}) AND guild IS NOT NULL
    ORDER BY player_id, battle_id`
}

function creditsAfter(last?: Credit): RawBuilder<unknown> {
  const { guild_id = '', battle_id = '', member_id = '' } = last ?? {}
  return sql`
    SELECT * FROM lasthit_guild_credits
    WHERE guild_id >= ${guild_id} AND (guild_id, battle_id, member_id) > (${guild_id}, ${battle_id}, ${member_id})
    ORDER BY guild_id, battle_id, member_id`
}

function storedCredits(credits: readonly Credit[]): RawBuilder<unknown> {
  const keys = credits.map(
    ({ guild_id, battle_id, member_id }) => sql`(${guild_id}, ${battle_id}, ${member_id})`,
  )
  return sql`SELECT * FROM lasthit_guild_credits WHERE (guild_id, battle_id, member_id) IN (${sql.join(keys)})`
}

function earnedCredits(credits: readonly Credit[]): RawBuilder<unknown> {
  const keys = credits.map(({ member_id, battle_id }) => sql`(${member_id}, ${battle_id})`)
  return sql`SELECT ${CREDIT_OF_RESULT} FROM lasthit_results WHERE (player_id, battle_id) IN (${sql.join(keys)})`
}

/** The credits for which their shard has no equal row. */
async function lacking(
  groups: Map<Shard, Credit[]>,
  query: (credits: readonly Credit[]) => RawBuilder<unknown>,
): Promise<Credit[]> {
  const missing: Credit[] = []
  for (const [shard, credits] of groups) {
    const { rows } = await shard.use((db) => query(credits).execute(db), SCAN_TIMEOUT_MS)
    const found = new Set(rows.map(canonicalJson))
    missing.push(...credits.filter((credit) => !found.has(canonicalJson(credit))))
  }
  return missing
}

async function* pages<Row>(shard: Shard, after: (last?: Row) => RawBuilder<unknown>): AsyncGenerator<Row[]> {
  let last: Row | undefined
  do {
    const query = sql<Row>`${after(last)} LIMIT ${PAGE}`
    const { rows } = await shard.use((db) => query.execute(db), SCAN_TIMEOUT_MS)
    yield rows
    last = rows[PAGE - 1]
  } while (last)
}
