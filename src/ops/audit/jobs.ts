import { JOBS } from '../../battle/job-kinds.js'
import { hasJob } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

/** Checks that each battle without an outcome has the job that would bring a node to it, and that jobs are in place. */
export async function auditJobs(shards: Shards, shard: Shard, report: AuditReport): Promise<void> {
  const [forgotten, owners] = await shard.use(
    async (db) => [
      await db
        .selectFrom('lasthit_battles')
        .select('id')
        .where('status', 'in', ['open', 'closing', 'parked'])
        .where(({ not }) => not(hasJob('id', [JOBS.deadline, JOBS.unpark])))
        .execute(),
      await db.selectFrom('lasthit_jobs').select('owner_id as id').distinct().execute(),
    ],
    SCAN_TIMEOUT_MS,
  )
  for (const { id } of forgotten ?? [])
    report.breaches.push(`battle ${quoted(id)} has no job, so it may never end`)
  for (const { id } of owners ?? []) {
    if (shards.of(id) !== shard)
      report.breaches.push(`a job of ${quoted(id)} is on shard ${shard.index}, which does not own it`)
  }
}
