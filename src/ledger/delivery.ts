import pLimit, { type LimitFunction } from 'p-limit'
import { chunksOf } from '../mysql/chunks.js'
import { isConflict, isDuplicate, isUnavailable } from '../mysql/errors.js'
import { barrier, type Shard, TRANSACTION_MS, TRANSACTIONS } from '../mysql/shard.js'
import type { Shards } from '../mysql/shards.js'
import type { Ranker } from '../rankings/ranker.js'
import { writeResults } from '../rankings/results.js'
import type { Metrics } from '../runtime/metrics.js'
import type { Tasks } from '../runtime/tasks.js'
import { post } from './books.js'
import type { OnGrant, Posting } from './grant-hook.js'
import { PlayerQueues } from './player-queues.js'

/** How many of a shard's transactions payouts may hold. The rest stay free for the API. */
const PAYING_TRANSACTIONS = TRANSACTIONS - 2
const PLAYERS_PER_BATCH = 64
const GRANTS_PER_BATCH = 1000
/** A batch takes only as many players as `onGrant` can serve in this time. */
const HOOK_MS_PER_BATCH = 250
/** The longest that one player can hold up the others in a batch. */
const BATCH_LIMIT_MS = 1000
const PLAYERS_PER_READ = 1000

export interface Payee {
  readonly player: string
  readonly team: string | null
  readonly contribution: number
  readonly rank: number | null
  readonly grants: readonly { readonly item: string; readonly amount: number; readonly tier: string }[]
}

/** What a closed battle owes. */
export interface Payout {
  readonly battleId: string
  readonly event: string | null
  readonly endedAt: number
  readonly payees: readonly Payee[]
}

export function postingOf(battleId: string, { player, grants }: Payee): Posting {
  const items = grants.map(({ item, amount, tier }) => ({ item, amount, reason: tier }))
  return { player, source: { kind: 'battle', id: battleId }, items }
}

/** Which of these players, all of one shard, have their result and grants from a battle. */
export async function readPaid(
  shard: Shard,
  battleId: string,
  players: readonly string[],
): Promise<string[]> {
  const paid: string[] = []
  for (const chunk of chunksOf(players, PLAYERS_PER_READ)) {
    const rows = await shard.read((db) =>
      db
        .selectFrom('lasthit_results')
        .select('player_id')
        .where('player_id', 'in', chunk)
        .where('battle_id', '=', battleId)
        .execute(),
    )
    paid.push(...rows.map((row) => row.player_id))
  }
  return paid
}

type OnPaid = (players: string[]) => void

export interface DeliveryParts {
  readonly shards: Shards
  readonly tasks: Tasks
  readonly metrics: Metrics
  readonly onGrant?: OnGrant
  /** Without one, results wait for some node's ranker to find them. */
  readonly ranker?: Ranker
}

/** Takes a battle's results and grants to the players' shards. Their keys make it safe to repeat. */
export class Delivery {
  readonly #parts: DeliveryParts
  /** By shard index. */
  readonly #slots: readonly LimitFunction[]
  /** So that a stuck player takes one slot, however many battles owe them. */
  readonly #queues = new PlayerQueues()
  readonly #underWay = new Map<string, Promise<boolean>>()
  /** How long the latest call of `onGrant` took. */
  #hookMs = 0

  constructor(parts: DeliveryParts) {
    this.#parts = parts
    this.#slots = parts.shards.all.map(() => pLimit(PAYING_TRANSACTIONS))
  }

  /**
   * Calls `onPaid` as each transaction is durable, and returns whether everyone is paid. A shard that is down,
   * or a grant that fails or is slow, holds up only its own players. A call for a battle that this node is
   * paying already only waits for that.
   */
  deliver(payout: Payout, attempt: 'first' | 'again', onPaid: OnPaid): Promise<boolean> {
    const { battleId } = payout
    const delivery =
      this.#underWay.get(battleId) ??
      this.#deliver(payout, attempt, onPaid).finally(() => this.#underWay.delete(battleId))
    this.#underWay.set(battleId, delivery)
    return delivery
  }

  async #deliver(payout: Payout, attempt: 'first' | 'again', onPaid: OnPaid): Promise<boolean> {
    const { shards, tasks } = this.#parts
    let unpaid = payout.payees.length
    const paid: OnPaid = (players) => {
      unpaid -= players.length
      for (const chunk of chunksOf(players, PLAYERS_PER_READ)) onPaid(chunk)
    }
    const report = (error: unknown): void => tasks.report('delivery', error, { battle: payout.battleId })
    const payShard = async ([shard, payees]: [Shard, Payee[]]): Promise<void> => {
      const players = payees.map((payee) => payee.player)
      const done = new Set(attempt === 'again' ? await readPaid(shard, payout.battleId, players) : [])
      paid([...done])
      const owed = payees.filter((payee) => !done.has(payee.player))
      const payBatches = async (): Promise<void> => {
        while (owed.length > 0) {
          const left = await this.#payBatch(shard, payout, owed, paid)
          await Promise.all(left.map((payee) => this.#payAlone(shard, payout, payee, paid)))
        }
      }
      await Promise.all(Array.from({ length: PAYING_TRANSACTIONS }, () => payBatches().catch(report)))
    }
    const groups = shards.group(payout.payees, (payee) => payee.player)
    await Promise.all([...groups].map((group) => payShard(group).catch(report)))
    return unpaid === 0
  }

  /** Takes the next players off `owed`, and returns those who have to be paid alone. It throws for an outage. */
  async #payBatch(shard: Shard, payout: Payout, owed: Payee[], paid: OnPaid): Promise<Payee[]> {
    let batch: Payee[] = []
    try {
      return await this.#inSlot(shard, async () => {
        // Sized only now, by what the batches ahead of it have shown of the hook.
        batch = owed.splice(0, batchSize(owed, this.#hookMs))
        if (batch.length < 2) return batch
        await this.#commit(shard, payout, batch, BATCH_LIMIT_MS)
        paid(batch.map((payee) => payee.player))
        return []
      })
    } catch (error) {
      if (isUnavailable(error)) await shard.use(barrier)
      return batch
    }
  }

  /** It throws for an outage, and reports any other failure as this player's. */
  async #payAlone(shard: Shard, payout: Payout, payee: Payee, paid: OnPaid): Promise<void> {
    const { tasks, metrics } = this.#parts
    const { player, grants } = payee
    // A millisecond for each grant, so that no list is too long to be paid.
    const commit = (): Promise<void> => this.#commit(shard, payout, [payee], TRANSACTION_MS + grants.length)
    try {
      await this.#queues.run(player, () => this.#inSlot(shard, commit))
      paid([player])
    } catch (error) {
      if (isDuplicate(error)) {
        // The other commit may be visible and not yet durable, so this needs the barrier too.
        paid(await readPaid(shard, payout.battleId, [player]))
      } else if (isUnavailable(error)) {
        // If the shard answers, only this connection was lost, and the others go on.
        await shard.use(barrier)
        tasks.report('delivery', error, { battle: payout.battleId, player })
      } else {
        metrics.grantFailures.inc()
        tasks.report('a grant stays pending: delivery', error, { battle: payout.battleId, player })
      }
    }
  }

  #inSlot<T>(shard: Shard, work: () => Promise<T>): Promise<T> {
    return (this.#slots[shard.index] as LimitFunction)(work)
  }

  async #commit(shard: Shard, payout: Payout, payees: readonly Payee[], limitMs: number): Promise<void> {
    const { onGrant, metrics, ranker } = this.#parts
    const postings = payees.map((payee) => postingOf(payout.battleId, payee))
    let over = false
    let slowHook = false
    const timedHook: OnGrant = async (posting, transaction) => {
      if (over) throw new Error('the transaction has been given up')
      const startedAt = performance.now()
      slowHook = true
      await onGrant?.(posting, transaction)
      this.#hookMs = performance.now() - startedAt
      slowHook = this.#hookMs > BATCH_LIMIT_MS
    }
    try {
      await shard.transaction(async (db, connection) => {
        await post(db, connection, postings, onGrant && timedHook)
        await writeResults(db, payout, payees)
      }, limitMs)
    } catch (error) {
      // These come as `unavailable`, but the shard is well and the trouble is a player's.
      if (isConflict(error)) throw new Error('a row that the grant needs is locked', { cause: error })
      if (isUnavailable(error) && slowHook) throw new Error('onGrant took too long', { cause: error })
      throw error
    } finally {
      over = true
    }
    metrics.awards.inc(payees.length)
    if (payout.event !== null) ranker?.wake(shard)
  }
}

/** How many of the first payees fit in one transaction: at least one. */
function batchSize(payees: readonly Payee[], hookMs: number): number {
  const most = Math.min(PLAYERS_PER_BATCH, Math.floor(HOOK_MS_PER_BATCH / hookMs))
  let size = 0
  let grants = 0
  for (const payee of payees.slice(0, most)) {
    grants += payee.grants.length
    if (grants > GRANTS_PER_BATCH) break
    size++
  }
  return Math.max(1, size)
}
