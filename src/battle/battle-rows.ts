import { sql } from 'kysely'
import type { Definition } from '../engine/definition.js'
import type { Summary } from '../engine/summary.js'
import type { Verdict } from '../engine/verdict.js'
import { LasthitError } from '../protocol/errors.js'
import { LATE_MS } from '../store/jobs/backlog.js'
import { hasJob } from '../store/jobs/job-rows.js'
import type { Shard } from '../store/mysql/shard.js'
import { NOW_MS, type Tables } from '../store/mysql/tables.js'
import { loadVerdict } from './closing/outcome-rows.js'
import { IS_MARKED, readErasedPlayers } from './erasure/erased-players.js'
import { tagsIn } from './finding/listing-rows.js'
import { JOBS } from './job-kinds.js'

/** Of a row of `lasthit_battles`: no node has taken it, long after it fell due. */
export const IS_OVERDUE = sql<number>`(status IN ('open', 'closing') AND due_at < ${NOW_MS} - ${LATE_MS})`

/** Of a row of `lasthit_battles`: every player has their result and grants. */
export const IS_PAID = sql<number>`(status = 'ended' AND NOT ${hasJob('id', [JOBS.pay])})`

export interface StoredBattle {
  readonly definition: Definition
  readonly requestHash: string
  readonly status: Tables['lasthit_battles']['status']
  readonly parkedReason: string | null
  readonly dueAt: number | null
  readonly summary: Summary
  readonly tags: string[]
  /** The truth about the end, which `status` follows a moment later. */
  readonly verdict: Verdict | null
  /** By the shard's clock, which a node's own can't upset. 0 while there is no outcome. */
  readonly closedAgoMs: number
  /** The shard's time, run on steadily from the reading of this row. */
  readonly shardNow: () => number
  readonly pruned: boolean
  /** Players to leave out of whatever is shown of the log or the verdict. Empty once those no longer have them. */
  readonly erased: readonly string[]
}

/** A function of its own, so that whoever keeps the clock does not keep the row. */
function steadyClock(time: number, readAt: number): () => number {
  return () => time + Math.floor(performance.now() - readAt)
}

export async function findBattle(shard: Shard, id: string): Promise<StoredBattle | undefined> {
  const row = await shard.read((db) =>
    db
      .selectFrom('lasthit_battles')
      .leftJoin('lasthit_outcomes', 'battle_id', 'id')
      .select([
        'definition',
        'request_hash',
        'status',
        'parked_reason',
        'due_at',
        'summary',
        'tags',
        'verdict',
        'closed_at',
        'pruned',
        IS_MARKED.as('marked'),
        NOW_MS.as('now'),
      ])
      .where('id', '=', id)
      .executeTakeFirst(),
  )
  const readAt = performance.now()
  return (
    row && {
      definition: JSON.parse(row.definition),
      requestHash: row.request_hash,
      status: row.status,
      parkedReason: row.parked_reason,
      dueAt: row.due_at,
      summary: JSON.parse(row.summary),
      tags: tagsIn(row.tags),
      verdict: row.verdict === null ? null : await loadVerdict(shard, id, row.verdict),
      closedAgoMs: row.now - (row.closed_at ?? row.now),
      shardNow: steadyClock(row.now, readAt),
      pruned: Boolean(row.pruned),
      erased: row.marked ? await readErasedPlayers(shard, id) : [],
    }
  )
}

export async function readBattle(shard: Shard, id: string): Promise<StoredBattle> {
  const battle = await findBattle(shard, id)
  if (!battle) throw new LasthitError('battle_not_found', `There is no battle ${JSON.stringify(id)}.`)
  return battle
}
