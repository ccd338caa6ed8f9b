import { deleteTagListings } from '../../battle/finding/listing-rows.js'
import { JOBS } from '../../battle/job-kinds.js'
import { dropCheckpoint } from '../../battle/log/log-rows.js'
import { WEBHOOK_JOB } from '../../features/webhooks/jobs.js'
import type { JobKind, JobResult } from '../../store/jobs/job.js'
import { hasJob, removeKinds } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import { compactLog } from './compact-log.js'

export const RETENTION_JOBS = ['compact', 'prune'] as const
const [COMPACT, PRUNE] = RETENTION_JOBS

const COMPACT_AFTER_MS = 60 * 60 * 1000
const LATER = { againInMs: 60_000 }
const ROWS_PER_DELETE = 500

const [WHOLE, RETIRED, GONE] = [0, 1, 2]

/** Compacts the logs of ended battles and later deletes them. Battles, outcomes, results and ledgers stay. */
export function retentionJobs(keepLogsMs: number): JobKind[] {
  return [
    onceNothingIsOwed(COMPACT, COMPACT_AFTER_MS, async (shard, id, stage) => {
      if (stage === WHOLE) await compactLog(shard, id)
      return undefined
    }),
    onceNothingIsOwed(PRUNE, keepLogsMs, async (shard, id, stage) => {
      // A log is deleted a while after it is retired, so that whoever was reading it can finish.
      if (stage === WHOLE) return mark(shard, id, RETIRED).then(() => LATER)
      await deleteLog(shard, id)
      await shard.use((db) => deleteTagListings(db, id))
      await mark(shard, id, GONE)
      return undefined
    }),
  ]
}

/** A battle keeps its log as it is while it owes a grant, a refund or a webhook. */
function onceNothingIsOwed(
  name: string,
  delayMs: number,
  work: (shard: Shard, id: string, stage: number) => Promise<JobResult>,
): JobKind {
  return {
    name,
    share: 2,
    delayMs,
    async run([{ owner }], shard) {
      const { pruned, owes } = await shard.use((db) =>
        db
          .selectFrom('lasthit_outcomes')
          .select(['pruned', hasJob('battle_id', [JOBS.pay, JOBS.settle, WEBHOOK_JOB]).as('owes')])
          .where('battle_id', '=', owner)
          .executeTakeFirstOrThrow(),
      )
      return owes ? LATER : work(shard, owner, pruned)
    },
  }
}

async function mark(shard: Shard, id: string, pruned: number): Promise<void> {
  await shard.use((db) =>
    db.updateTable('lasthit_outcomes').set({ pruned }).where('battle_id', '=', id).execute(),
  )
}

async function deleteLog(shard: Shard, id: string): Promise<void> {
  await deleteRowsOf(shard, 'lasthit_segments', id)
  await deleteRowsOf(shard, 'lasthit_sightings', id)
  await dropCheckpoint(shard, id)
  await shard.use((db) => removeKinds(db, id, [COMPACT]))
}

export async function deleteRowsOf(
  shard: Shard,
  table: 'lasthit_segments' | 'lasthit_sightings',
  id: string,
): Promise<void> {
  for (let deleted = ROWS_PER_DELETE; deleted === ROWS_PER_DELETE; ) {
    const { numDeletedRows } = await shard.use((db) =>
      db.deleteFrom(table).where('battle_id', '=', id).limit(ROWS_PER_DELETE).executeTakeFirstOrThrow(),
    )
    deleted = Number(numDeletedRows)
  }
}
