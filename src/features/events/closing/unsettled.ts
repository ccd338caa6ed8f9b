import { sql } from 'kysely'
import pLimit from 'p-limit'
import { readBattle } from '../../../battle/battle-rows.js'
import { JOBS } from '../../../battle/job-kinds.js'
import type { Shard } from '../../../store/mysql/shard.js'
import { SCAN_MS, type Scope } from '../counted-results.js'
import type { EventParts } from '../parts.js'

const CONCURRENCY = 32

/**
 * Names a battle whose results may count and are not all on the players' shards. Once there is none, there never
 * is again: each battle is paid in full, or its log has passed the closing time and it can only end later.
 */
export async function findUnsettled(parts: EventParts, scope: Scope): Promise<string | undefined> {
  const lists = await Promise.all(parts.shards.all.map((shard) => listUnpaid(shard, scope)))
  const limit = pLimit(CONCURRENCY)
  let found: string | undefined
  const check = async (id: string): Promise<void> => {
    if (found || scope.disqualified.battle.has(id)) return
    const why = await whyUnsettled(parts, id, scope.closesAt).catch(
      (error) => `can’t be read: ${error.message}`,
    )
    if (why) found ??= `battle ${JSON.stringify(id)}, which ${why}`
  }
  await Promise.all(lists.flat().map((id) => limit(check, id)))
  return found
}

/** One statement, since a battle passes from the first half to the second in one transaction. */
async function listUnpaid(shard: Shard, { event, closesAt }: Scope): Promise<string[]> {
  const query = sql<{ id: string }>`
    SELECT id FROM lasthit_battles
      WHERE status IN ('open', 'closing', 'parked') AND starts_at < ${closesAt} AND event = ${event}
    UNION ALL SELECT id FROM lasthit_jobs STRAIGHT_JOIN lasthit_battles ON id = owner_id
      WHERE kind = ${JOBS.pay} AND event = ${event}`
  const { rows } = await shard.use((db) => query.execute(db), SCAN_MS)
  return rows.map((row) => row.id)
}

async function whyUnsettled(
  { shards, battles }: EventParts,
  id: string,
  closesAt: number,
): Promise<string | null> {
  const { verdict, status } = await readBattle(shards.of(id), id)
  if (verdict) return verdict.end.stamp < closesAt ? 'is not paid in full' : null
  // Its log may hold a kill in time, which a mend would bring out.
  if (status === 'parked') return 'is parked: mend, void or disqualify it'
  const battle = await battles.open(id)
  // A log's time stands still once the battle has ended.
  const hasPassed = (): Promise<boolean> => battle.read(() => battle.fold.state.stamp >= closesAt)
  await battle.catchUp()
  if (await hasPassed()) return null
  await battle.logTime()
  return (await hasPassed()) ? null : 'may have ended in time, and has no outcome yet'
}
