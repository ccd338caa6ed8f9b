import { randomUUID } from 'node:crypto'
import type { Shard } from '../mysql/shard.js'
import type { Shards } from '../mysql/shards.js'
import type { JobId, JobKind, JobResult } from './job.js'
import { JobPoller } from './job-poller.js'
import { type JobParts, runClaimed } from './job-runner.js'

const POLL_MS = 1300

export type ClaimedJob = JobId & { readonly claim: string }

/** A job to queue whose work this node does at once. The row is for when it dies. */
export function claimedJob(id: JobId): ClaimedJob {
  return { ...id, claim: randomUUID() }
}

/** All the work that must outlive a node. Its rows are in MySQL, and any node does what is due. */
export class JobQueue {
  kinds: readonly JobKind[] = []
  readonly #parts: JobParts
  readonly #shards: Shards
  #pollers: readonly JobPoller[] = []

  constructor(parts: JobParts, shards: Shards) {
    this.#parts = parts
    this.#shards = shards
  }

  start(kinds: readonly JobKind[]): void {
    this.kinds = kinds
    this.#pollers = this.#shards.all.map((shard) => new JobPoller(this.#parts, shard, kinds))
    for (const poller of this.#pollers)
      this.#parts.tasks.every('looking for jobs', POLL_MS, async () => poller.wake())
  }

  /** Takes no more jobs. */
  stop(): void {
    for (const poller of this.#pollers) poller.stop()
  }

  /** Saves jobs that were queued just now the wait for the next poll. */
  wake(shard: Shard, kinds: readonly string[]): void {
    this.#pollers[shard.index]?.wake(kinds)
  }

  /** Sees a job from `claimedJob` through, as if a poll had found it. */
  finishClaimed({ claim, ...id }: ClaimedJob, work: Promise<JobResult>): void {
    const claimed = { kind: {}, jobs: [{ ...id, attempt: 1 }] as const, claim }
    this.#parts.tasks.run(
      'finishing a job',
      runClaimed(this.#parts, this.#shards.of(id.owner), claimed, work),
    )
  }
}
