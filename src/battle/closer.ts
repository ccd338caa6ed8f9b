import type { Delivery } from '../ledger/delivery.js'
import { isDuplicate } from '../mysql/errors.js'
import type { Shard } from '../mysql/shard.js'
import type { Shards } from '../mysql/shards.js'
import type { Bus } from '../redis/bus.js'
import { battleKeys, mutexKey } from '../redis/keys.js'
import type { Mutex } from '../redis/mutex.js'
import type { Logger } from '../runtime/log.js'
import type { Tasks } from '../runtime/tasks.js'
import type { Definition } from './definition.js'
import type { Verdict } from './fold/verdict.js'
import { encodeNews, type News } from './news.js'
import { markEnded, markPaidInFull } from './store/battle-rows.js'
import { insertOutcome, readVerdict } from './store/outcome-rows.js'
import type { Summary } from './summary.js'

const MUTEX_MS = 5000

export interface CloserParts {
  readonly shards: Shards
  readonly mutex: Mutex
  readonly bus: Bus
  readonly delivery: Delivery
  readonly tasks: Tasks
  readonly log: Logger
  /** Whether a new outcome is queued for the webhook. */
  readonly notifies: boolean
}

/** Gives a battle its one outcome, and sees that it is paid. */
export class Closer {
  readonly #parts: CloserParts

  constructor(parts: CloserParts) {
    this.#parts = parts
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
    const verdict = await mutex.attempt(mutexKey(id), MUTEX_MS, async () => {
      return (await readVerdict(shard, id)) ?? this.#store(shard, definition, judge(), summary)
    })
    return verdict ?? readVerdict(shard, id)
  }

  async #store(shard: Shard, definition: Definition, verdict: Verdict, summary?: Summary): Promise<Verdict> {
    const { tasks, log, notifies } = this.#parts
    const { id } = definition
    try {
      const form = await insertOutcome(shard, id, verdict, notifies)
      // A large one would hold up the bus for every battle. Other nodes poll for the row, and find it there.
      if (form === 'whole') this.announce(definition, { type: 'closed', verdict })
    } catch (error) {
      const stored = isDuplicate(error) ? await readVerdict(shard, id) : undefined
      if (stored) return stored
      throw error
    }
    log.info({ battle: id, player: verdict.outcome.winner, reason: verdict.outcome.reason }, 'battle closed')
    tasks.run('payout', this.settle(definition, verdict, 'first', summary), { battle: id })
    return verdict
  }

  /** Delivers what a stored outcome owes. Until all of it is delivered, sweepers come back to the battle. */
  async settle(
    definition: Definition,
    verdict: Verdict,
    attempt: 'first' | 'again',
    summary?: Summary,
  ): Promise<void> {
    const { shards, delivery } = this.#parts
    const { id, event } = definition
    const payout = { battleId: id, event, endedAt: verdict.end.stamp, payees: verdict.awards }
    const [paidInFull] = await Promise.all([
      delivery.deliver(payout, attempt, (players) => this.announce(definition, { type: 'paid', players })),
      markEnded(shards.of(id), id, verdict, summary),
    ])
    if (paidInFull) await markPaidInFull(shards.of(id), id)
  }

  announce(definition: Definition, news: News): void {
    const { bus, tasks } = this.#parts
    tasks.run('an announcement', bus.publish(battleKeys(definition).channel, encodeNews(news)), {
      battle: definition.id,
    })
  }
}
