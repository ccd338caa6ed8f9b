import pLimit, { type LimitFunction } from 'p-limit'
import type { Definition } from '../../engine/definition.js'
import type { Summary } from '../../engine/summary.js'
import type { Verdict } from '../../engine/verdict.js'
import type { Delivery } from '../../ledger/delivery.js'
import type { Logger } from '../../runtime/log.js'
import type { Tasks } from '../../runtime/tasks.js'
import { JobFailure } from '../../store/jobs/job.js'
import { claimedJob, type JobQueue } from '../../store/jobs/job-queue.js'
import { isDuplicate } from '../../store/mysql/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Bus } from '../../store/redis/bus.js'
import type { Mutex } from '../../store/redis/mutex.js'
import { JOBS } from '../job-kinds.js'
import { checkLogEnds } from '../log/log-ends.js'
import { encodeNews, type News } from '../news.js'
import { battleKeys } from '../redis-keys.js'
import { markEnded } from '../status-rows.js'
import { copyOutcome } from './outcome-copies.js'
import { insertOutcome, readVerdict } from './outcome-rows.js'

const MUTEX_MS = 5000
/** For each shard. When many battles end together, their rewards and new costs should not queue behind their marks. */
const MARKS_AT_ONCE = 2

export interface CloserParts {
  readonly shards: Shards
  readonly mutex: Mutex
  readonly bus: Bus
  readonly delivery: Delivery
  readonly tasks: Tasks
  readonly log: Logger
  readonly queue: JobQueue
  readonly keepCopiesMs: number
  /** The kinds of job that each ending queues beside its payout. */
  readonly jobsAfterEnd: readonly string[]
}

/** Gives a battle its one outcome, and sees that it is paid. */
export class Closer {
  readonly #parts: CloserParts
  /** By shard index. */
  readonly #marking: readonly LimitFunction[]

  constructor(parts: CloserParts) {
    this.#parts = parts
    this.#marking = parts.shards.all.map(() => pLimit(MARKS_AT_ONCE))
  }

  /**
   * Returns the battle's outcome, whoever stored it, or undefined if there is none yet and another node holds the
   * mutex. The mutex keeps nodes from doing the work twice. It can expire, so the row's key is the guarantee.
   */
  async attempt(
    definition: Definition,
    judge: () => Verdict,
    summary?: Summary,
  ): Promise<Verdict | undefined> {
    const { shards, mutex } = this.#parts
    const { id } = definition
    const shard = shards.of(id)
    const verdict = await mutex.attempt(battleKeys(shard, id).mutex, MUTEX_MS, async () => {
      return (await readVerdict(shard, id)) ?? this.#store(shard, definition, judge(), summary)
    })
    return verdict ?? readVerdict(shard, id)
  }

  async #store(shard: Shard, definition: Definition, verdict: Verdict, summary?: Summary): Promise<Verdict> {
    const { tasks, log } = this.#parts
    const { id } = definition
    await shard.use((db) => checkLogEnds(db, shard, [{ battleId: id, position: verdict.end.position }]))
    try {
      const form = await insertOutcome(shard, id, verdict)
      // A large one would hold up the bus for every battle. Other nodes poll for the row, and find it there.
      if (form === 'whole') this.announce(definition, { type: 'closed', verdict })
    } catch (error) {
      const stored = isDuplicate(error) ? await readVerdict(shard, id) : undefined
      if (stored) return stored
      throw error
    }
    log.info({ battle: id, player: verdict.outcome.winner, reason: verdict.outcome.reason }, 'battle closed')
    tasks.run('closing', this.settle(definition, verdict, 'first', summary), { battle: id })
    return verdict
  }

  /** Marks a battle that has its outcome as ended, and starts paying. It resolves without waiting for the payout. */
  async settle(
    definition: Definition,
    verdict: Verdict,
    attempt: 'first' | 'again',
    summary?: Summary,
  ): Promise<void> {
    const { shards, queue, jobsAfterEnd } = this.#parts
    const { id } = definition
    const shard = shards.of(id)
    const payout = claimedJob({ owner: id, kind: JOBS.pay, key: '' })
    const copies = shards.all.length > 1 ? [claimedJob({ owner: id, kind: JOBS.copy, key: '' })] : []
    const kinds = definition.takesHolds ? [JOBS.settle, ...jobsAfterEnd] : jobsAfterEnd
    const others = kinds.map((kind) => ({ owner: id, kind, key: '' }))
    const inTurn = this.#marking[shard.index] as LimitFunction
    const marked = inTurn(() =>
      markEnded(shard, definition, verdict, summary, [payout, ...copies, ...others]),
    )
    // The job's row comes with the mark, so the job can't be finished before that.
    const afterMark = (): Promise<unknown> => Promise.allSettled([marked])
    for (const copy of copies) queue.finishClaimed(copy, this.copy(definition, verdict).finally(afterMark))
    queue.finishClaimed(payout, this.pay(definition, verdict, attempt).finally(afterMark))
    await marked
    queue.wake(shard, kinds)
  }

  /** Delivers what an outcome owes. It rejects unless all of it is delivered. */
  async pay(definition: Definition, verdict: Verdict, attempt: 'first' | 'again'): Promise<undefined> {
    const { id, event } = definition
    const payout = { battleId: id, event, endedAt: verdict.end.stamp, payees: verdict.awards }
    const { shards, delivery } = this.#parts
    // If the outcome were lost unnoticed, the battle could be won again.
    await shards.of(id).timeline.secure()
    const failure = await delivery.deliver(payout, attempt, (players) =>
      this.announce(definition, { type: 'paid', players }),
    )
    if (failure !== null) throw new JobFailure(failure)
    // And if a grant were, nothing would pay it again once the job is gone.
    const paidOn = [...shards.group(verdict.awards, ({ player }) => player).keys()]
    await Promise.all(paidOn.map(({ timeline }) => timeline.secure()))
  }

  copy(definition: Definition, verdict: Verdict): Promise<undefined> {
    return copyOutcome(this.#parts.shards, definition, verdict, this.#parts.keepCopiesMs)
  }

  announce(definition: Definition, news: News): void {
    const { shards, bus, tasks } = this.#parts
    const { channel } = battleKeys(shards.of(definition.id), definition.id)
    tasks.run('an announcement', bus.publish(channel, encodeNews(news)), {
      battle: definition.id,
    })
  }
}
