import { randomUUID } from 'node:crypto'
import { chunksOf } from '../mysql/chunks.js'
import type { Shard } from '../mysql/shard.js'
import type { Job, JobKind } from './job.js'
import { claimJobs, findDue } from './job-rows.js'
import { type JobParts, runClaimed } from './job-runner.js'

interface Lane {
  readonly kind: JobKind
  /** Calls under way, and those whose jobs are being claimed. */
  busy: number
  /** More may be due than the last look found or had room for. */
  wanted: boolean
}

/** Takes one shard's due jobs, as far as each kind's share has room. */
export class JobPoller {
  readonly #parts: JobParts
  readonly #shard: Shard
  readonly #lanes: readonly Lane[]
  #looking = false
  #stopped = false

  constructor(parts: JobParts, shard: Shard, kinds: readonly JobKind[]) {
    this.#parts = parts
    this.#shard = shard
    this.#lanes = kinds
      .filter(({ meets }) => meets?.length !== 0)
      .map((kind) => ({ kind, busy: 0, wanted: false }))
  }

  /** Looks for jobs of these kinds, or of all. */
  wake(kinds?: readonly string[]): void {
    for (const lane of this.#lanes) lane.wanted ||= kinds?.includes(lane.kind.name) ?? true
    this.#lookIfWanted()
  }

  stop(): void {
    this.#stopped = true
  }

  #lookIfWanted(): void {
    const lanes = this.#lanes.filter(({ kind, busy, wanted }) => wanted && busy < kind.share)
    if (this.#looking || this.#stopped || lanes.length === 0) return
    this.#looking = true
    const look = this.#look(lanes).finally(() => {
      this.#looking = false
      this.#lookIfWanted()
    })
    this.#parts.tasks.run('looking for jobs', look)
  }

  async #look(lanes: readonly Lane[]): Promise<void> {
    const wanted = lanes.map((lane) => {
      const { kind, busy } = lane
      lane.wanted = false
      return { lane, kind, limit: (kind.share - busy) * (kind.batchSize ?? 1) }
    })
    const due = await this.#shard.use((db) => findDue(db, wanted))
    for (const { lane, kind, limit } of wanted) {
      const jobs = due.filter((job) => job.kind === kind.name).slice(0, limit)
      if (jobs.length > 0 && !this.#stopped)
        this.#parts.tasks.run('taking jobs', this.#take(lane, jobs, jobs.length === limit))
    }
  }

  async #take(lane: Lane, found: readonly Job[], mayBeMore: boolean): Promise<void> {
    const { kind } = lane
    const { batchSize = 1 } = kind
    const claim = randomUUID()
    // The whole share, so that no second look finds the same jobs before they are claimed.
    lane.busy += kind.share
    const won = await this.#shard
      .use((db) => claimJobs(db, kind, found, claim))
      .finally(() => {
        lane.busy -= kind.share
      })
    lane.wanted ||= mayBeMore
    for (const batch of chunksOf(won, batchSize)) {
      const jobs = batch as [Job, ...Job[]]
      lane.busy++
      const run = runClaimed(
        this.#parts,
        this.#shard,
        { kind, jobs, claim },
        kind.run(jobs, this.#shard),
      ).finally(() => {
        lane.busy--
        this.#lookIfWanted()
      })
      this.#parts.tasks.run('finishing a job', run)
    }
    this.#lookIfWanted()
  }
}
