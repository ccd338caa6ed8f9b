import type { Definition } from '../../engine/definition.js'
import { jittered } from '../../runtime/jitter.js'
import type { JobId } from '../../store/jobs/job.js'
import { enqueue, fromNow, removeJobs } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import { JOBS, needsOf } from '../job-kinds.js'
import type { BattleParts } from '../parts.js'

const DUE_MS = 5000
const RENEW_MS = 2000
/** After this the job may be taken before a write that begins now is done. */
const UNSAFE_MS = 4000

/**
 * A job that says that this node is writing a battle's log. The node puts it off while it writes and deletes it once
 * the progress is saved. If it dies first, the job brings another node to what it wrote, and nobody has to scan logs.
 */
export class WriteNotice {
  /** When this node last began a write. */
  usedAt = Number.NEGATIVE_INFINITY
  readonly #parts: BattleParts
  readonly #shard: Shard
  readonly #job: JobId & { needs: string }
  readonly #renewMs = jittered(RENEW_MS)
  #givenAt = Number.NEGATIVE_INFINITY
  /** The latest statement, which the next must not overtake. */
  #last: Promise<unknown> = Promise.resolve()
  #renewing: Promise<void> | null = null

  constructor(parts: BattleParts, definition: Definition) {
    this.#parts = parts
    this.#shard = parts.shards.of(definition.id)
    this.#job = { owner: definition.id, kind: JOBS.takeover, key: parts.node, needs: needsOf(definition) }
  }

  /** Call before each write, and await what it returns, if anything. */
  give(): Promise<void> | null {
    this.usedAt = performance.now()
    const ageMs = this.usedAt - this.#givenAt
    if (ageMs > this.#renewMs && !this.#renewing) {
      this.#renewing = this.#renew(this.usedAt).finally(() => {
        this.#renewing = null
      })
      this.#parts.tasks.run('a battle', this.#renewing)
    }
    return ageMs > UNSAFE_MS ? this.#renewing : null
  }

  withdraw(): void {
    if (this.#givenAt === Number.NEGATIVE_INFINITY || this.#renewing) return
    this.#givenAt = Number.NEGATIVE_INFINITY
    const removed = this.#shard.use((db) => removeJobs(db, [this.#job]))
    this.#last = Promise.allSettled([removed])
    this.#parts.tasks.run('a battle', removed)
  }

  async #renew(now: number): Promise<void> {
    await this.#last
    await this.#shard.use((db) => enqueue(db, [{ ...this.#job, dueAt: fromNow(DUE_MS) }]))
    this.#givenAt = now
  }
}
