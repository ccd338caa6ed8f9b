import { sql } from 'kysely'
import pLimit from 'p-limit'
import type { BattleParts } from '../../battle/parts.js'
import { readBattle } from '../../battle/battle-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import type { Endpoint } from './endpoint.js'
import { messageOf } from './event.js'

const ROUND_MS = 500
const SURVEY_MS = 5000
const PER_ROUND = 200
const CONCURRENCY = 8
/** Beyond the time-out, how long a try may take before another node makes the next. */
const CLAIM_MS = 10_000
const FIRST_WAIT_MS = 1000
const MAX_WAIT_MS = 10 * 60 * 1000

type Parts = Pick<BattleParts, 'shards' | 'tasks' | 'log' | 'metrics'>

/** Doubles with each failure. The jitter spreads a backlog out, so a receiver that comes back is not swamped. */
export function backOffMs(failures: number): number {
  return Math.round(Math.min(MAX_WAIT_MS, FIRST_WAIT_MS * 2 ** (failures - 1)) * (1 - Math.random() / 4))
}

/** Sends each outcome until it is accepted. The queue is the outcomes' own rows, so no crash can lose one. */
export class Notifier {
  readonly #parts: Parts
  readonly #endpoint: Endpoint | null
  #stopped = false

  constructor(parts: Parts, endpoint: Endpoint | null) {
    this.#parts = parts
    this.#endpoint = endpoint
  }

  start(): void {
    const { shards, tasks } = this.#parts
    const endpoint = this.#endpoint
    for (const shard of shards.all) {
      // Even with no endpoint, since a backlog that nobody sends is the worst kind.
      tasks.every('the webhook survey', SURVEY_MS, () => this.#survey(shard))
      if (endpoint) tasks.every('sending webhooks', ROUND_MS, () => this.#round(shard, endpoint))
    }
  }

  /** Begins no more tries. */
  stop(): void {
    this.#stopped = true
  }

  async #round(shard: Shard, endpoint: Endpoint): Promise<void> {
    const due = await shard.use((db) =>
      db
        .selectFrom('lasthit_outcomes')
        .select(['battle_id as id', 'notify_attempts as attempts'])
        .where('notify_at', '<=', NOW_MS)
        .orderBy('notify_at')
        .limit(PER_ROUND)
        .execute(),
    )
    const limit = pLimit(CONCURRENCY)
    const tries = due.map(({ id, attempts }) =>
      limit(() => this.#try(shard, endpoint, id, attempts + 1)).catch((error) =>
        this.#parts.tasks.report('a webhook', error, { battle: id }),
      ),
    )
    await Promise.all(tries)
  }

  async #try(shard: Shard, endpoint: Endpoint, id: string, attempt: number): Promise<void> {
    const { log, metrics } = this.#parts
    if (this.#stopped || !(await putOff(shard, id, attempt - 1, attempt, endpoint.timeoutMs + CLAIM_MS)))
      return
    // This read has the barrier: no receiver hears of an outcome that a crash could still undo.
    const { definition, verdict } = await readBattle(shard, id)
    if (!verdict) return
    const failure = await endpoint.send(messageOf(definition, verdict))
    metrics.webhooks.inc({ result: failure === null ? 'accepted' : 'failed' })
    if (failure === null) {
      await shard.use((db) =>
        db.updateTable('lasthit_outcomes').set({ notify_at: null }).where('battle_id', '=', id).execute(),
      )
      return
    }
    const waitMs = backOffMs(attempt)
    log.warn({ battle: id, attempt, reason: failure, waitMs }, 'webhook not accepted')
    await putOff(shard, id, attempt, attempt, waitMs)
  }

  async #survey(shard: Shard): Promise<void> {
    const { ageMs } = await shard.use((db) =>
      db
        .selectFrom('lasthit_outcomes')
        .select(sql<number | null>`${NOW_MS} - MIN(closed_at)`.as('ageMs'))
        .where('notify_at', 'is not', null)
        .executeTakeFirstOrThrow(),
    )
    this.#parts.metrics.oldestUnsent.set({ shard: shard.index }, (ageMs ?? 0) / 1000)
  }
}

/** Sets the time of the next try, unless the count of tries shows that another node has taken over. */
async function putOff(
  shard: Shard,
  id: string,
  was: number,
  tries: number,
  waitMs: number,
): Promise<boolean> {
  const { numUpdatedRows } = await shard.use((db) =>
    db
      .updateTable('lasthit_outcomes')
      .set({ notify_at: sql`${NOW_MS} + ${waitMs}`, notify_attempts: tries })
      .where('battle_id', '=', id)
      .where('notify_attempts', '=', was)
      .where('notify_at', 'is not', null)
      .executeTakeFirstOrThrow(),
  )
  return numUpdatedRows > 0
}
