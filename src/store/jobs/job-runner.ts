import { LasthitError } from '../../protocol/errors.js'
import type { Logger } from '../../runtime/log.js'
import type { Metrics } from '../../runtime/metrics.js'
import type { Tasks } from '../../runtime/tasks.js'
import type { Shard } from '../mysql/shard.js'
import { JobFailure, type JobResult } from './job.js'
import { CLAIM_MS, type Claimed, postpone, recordFailure, removeJobs, renewClaim } from './job-rows.js'

const WAIT_PER_ATTEMPT_MS = 1000
const MAX_WAIT_MS = 60_000
const ATTEMPTS_PER_WARNING = 10

export interface JobParts {
  readonly tasks: Tasks
  readonly log: Logger
  readonly metrics: Metrics
}

/** Keeps the claim on some jobs while their work is under way, and then records how it went. */
export async function runClaimed(
  parts: JobParts,
  shard: Shard,
  claimed: Claimed,
  work: Promise<JobResult>,
): Promise<void> {
  const renew = (): void =>
    parts.tasks.run(
      'renewing a claim',
      shard.use((db) => renewClaim(db, claimed)),
    )
  const renewing = setInterval(renew, CLAIM_MS / 2).unref()
  const [result] = await Promise.allSettled([work])
  clearInterval(renewing)
  if (result.status === 'rejected') await fail(parts, shard, claimed, result.reason)
  else {
    const againInMs = result.value?.againInMs
    await shard.use<unknown>((db) =>
      againInMs === undefined
        ? removeJobs(db, claimed.jobs, claimed.claim)
        : postpone(db, claimed, againInMs),
    )
  }
}

async function fail(
  { tasks, log, metrics }: JobParts,
  shard: Shard,
  claimed: Claimed,
  error: unknown,
): Promise<void> {
  const [{ kind, owner, attempt }] = claimed.jobs
  const reason = error instanceof Error ? error.message : String(error)
  metrics.jobFailures.inc({ kind, code: error instanceof LasthitError ? error.code : 'failed' })
  if (!(error instanceof JobFailure)) tasks.report('a job', error, { kind, owner })
  if (attempt % ATTEMPTS_PER_WARNING === 0) log.warn({ kind, owner, attempt, reason }, 'a job keeps failing')
  const asked = error instanceof JobFailure ? error.retryInMs : undefined
  const waitMs = asked ?? Math.min(MAX_WAIT_MS, attempt * WAIT_PER_ATTEMPT_MS)
  await shard.use((db) => recordFailure(db, claimed, reason, waitMs))
}
