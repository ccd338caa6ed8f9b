import type { Generated } from 'kysely'
import type { Shard } from '../mysql/shard.js'

declare module '../mysql/tables.js' {
  interface Tables {
    /** Work that is still to be done. A row lives on its owner's shard, and is deleted when the work is. */
    lasthit_jobs: {
      /** A battle's, player's, guild's or event's ID. */
      owner_id: string
      kind: string
      job_key: string
      /** What a node must have to do it, such as a version of some rules. */
      needs: string
      due_at: number
      /** No node takes it before then: it is claimed, or has failed. */
      run_at: number
      claim: string | null
      attempts: Generated<number>
      last_error: string | null
      failed_at: number | null
    }
  }
}

export interface JobId {
  readonly owner: string
  readonly kind: string
  /** Tells apart an owner's jobs of one kind. */
  readonly key: string
}

export interface Job extends JobId {
  /** Counts from 1, this one included. */
  readonly attempt: number
}

/** Nothing means that the work is done. */
export type JobResult = { readonly againInMs: number } | undefined

export interface JobKind {
  readonly name: string
  /** How many calls of `run` a node has under way for one shard. No other kind can take them. */
  readonly share: number
  /** How many jobs one call gets at most; one if left out. */
  readonly batchSize?: number
  /** Its jobs are due this long after the time in their rows, so a new setting also holds for those that wait. */
  readonly delayMs?: number
  /** The `needs` that this node meets. With none it leaves the kind to others, and only reports its backlog. */
  readonly meets?: readonly string[]
  /** It may run twice, also at once, so it must be safe to repeat. If it throws, it is tried again later. */
  run(jobs: readonly [Job, ...Job[]], shard: Shard): Promise<JobResult>
}

/** A failure that the handler has logged in its own words. The queue only records it. */
export class JobFailure extends Error {
  readonly retryInMs: number | undefined

  constructor(message: string, retryInMs?: number) {
    super(message)
    this.retryInMs = retryInMs
  }
}
