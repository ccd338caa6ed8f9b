import { readBattle } from '../../battle/battle-rows.js'
import { jittered } from '../../runtime/jitter.js'
import type { Logger } from '../../runtime/log.js'
import type { Metrics } from '../../runtime/metrics.js'
import { type Job, JobFailure, type JobKind } from '../../store/jobs/job.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Endpoint } from './endpoint.js'
import { type Message, messageOf } from './event.js'

export const WEBHOOK_JOB = 'webhook'

const FIRST_WAIT_MS = 1000
const MAX_WAIT_MS = 10 * 60 * 1000

/** Doubles with each failure. The jitter spreads a backlog out, so a receiver that comes back is not swamped. */
export function backOffMs(failures: number): number {
  return jittered(Math.min(MAX_WAIT_MS, FIRST_WAIT_MS * 2 ** (failures - 1)))
}

interface SendingParts {
  readonly log: Logger
  readonly metrics: Metrics
}

interface Sending {
  readonly name: string
  /** What the log calls a job's owner. */
  readonly ownerIs: string
  compose(job: Job, shard: Shard): Promise<Message>
}

export function webhookJob(parts: SendingParts, endpoint: Endpoint | null): JobKind {
  return sendingJob(parts, endpoint, {
    name: WEBHOOK_JOB,
    ownerIs: 'battle',
    async compose({ owner }, shard) {
      // This read has the barrier: no receiver hears of an outcome that a crash could still undo.
      const { definition, verdict } = await readBattle(shard, owner)
      if (!verdict) throw new Error('the battle has ended, and its outcome is gone')
      return messageOf(definition, verdict)
    },
  })
}

/** Sends each job's message until it is accepted. A node with no endpoint only reports the backlog. */
export function sendingJob(
  { log, metrics }: SendingParts,
  endpoint: Endpoint | null,
  { name, ownerIs, compose }: Sending,
): JobKind {
  return {
    name,
    share: 16,
    meets: endpoint ? undefined : [],
    async run([job], shard) {
      const { owner, attempt } = job
      const refusal = await endpoint?.send(await compose(job, shard))
      metrics.webhooks.inc({ result: refusal ? 'failed' : 'accepted' })
      if (!refusal) return undefined
      const waitMs = Math.max(backOffMs(attempt), refusal.retryAfterMs)
      log.warn({ [ownerIs]: owner, attempt, reason: refusal.reason, waitMs }, 'webhook not accepted')
      throw new JobFailure(refusal.reason, waitMs)
    },
  }
}
