import { JOBS } from '../../battle/job-kinds.js'
import { WEBHOOK_JOB } from '../../features/webhooks/jobs.js'
import type { Metrics } from '../../runtime/metrics.js'
import { type Backlog, readBacklogs } from '../../store/jobs/backlog.js'
import type { JobKind } from '../../store/jobs/job.js'
import type { Shard } from '../../store/mysql/shard.js'

export const SURVEY_MS = 5000

/** Counts what waits on a shard, for the metrics. */
export async function survey(shard: Shard, kinds: readonly JobKind[], metrics: Metrics): Promise<void> {
  const labels = { shard: shard.index }
  const backlogs = await shard.use((db) => readBacklogs(db, kinds))
  for (const { kind, waiting, failing, oldestMs, failedAt } of backlogs) {
    const series = { kind, ...labels }
    metrics.jobsWaiting.set(series, waiting)
    metrics.jobsFailing.set(series, failing)
    metrics.oldestJob.set(series, oldestMs / 1000)
    metrics.lastJobError.set(series, failedAt / 1000)
  }
  const of = (name: string): Backlog => backlogs.find(({ kind }) => kind === name) as Backlog
  // A battle can have all three jobs, and should count once.
  metrics.overdue.set(
    labels,
    Math.max(...[JOBS.timer, JOBS.deadline, JOBS.takeover].map((kind) => of(kind).late)),
  )
  metrics.parked.set(labels, of(JOBS.unpark).waiting)
  metrics.oldestPending.set(labels, of(JOBS.pay).oldestMs / 1000)
  metrics.oldestUnsent.set(labels, of(WEBHOOK_JOB).oldestMs / 1000)
}
