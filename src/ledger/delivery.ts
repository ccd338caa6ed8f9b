import pLimit, { type LimitFunction } from 'p-limit'
import type { Metrics } from '../runtime/metrics.js'
import type { Tasks } from '../runtime/tasks.js'
import { RowBusy, retryWhileBusy } from '../store/mysql/busy-rows.js'
import { chunksOf } from '../store/mysql/chunks.js'
import { isConflict, isDuplicate, isUnavailable } from '../store/mysql/errors.js'
import { barrier, type Shard, TRANSACTION_MS, TRANSACTIONS } from '../store/mysql/shard.js'
import type { Shards } from '../store/mysql/shards.js'
import type { Db } from '../store/mysql/tables.js'
import { post } from './books.js'
import type { OnGrant, Posting } from './grant-hook.js'
import { PlayerQueues } from './player-queues.js'
import {
  type Payee as BattlePayee,
  type Payout,
  PLAYERS_PER_READ,
  readPaid,
  type Scoring,
  writeResults,
} from './results.js'

/** How many of a shard's transactions payouts may hold. The rest stay free for the API. */
const PAYING_TRANSACTIONS = TRANSACTIONS - 2
const PLAYERS_PER_BATCH = 64
const GRANTS_PER_BATCH = 1000
/** A batch takes only as many players as `onGrant` can serve in this time. */
const HOOK_MS_PER_BATCH = 250
/** The longest that one player can hold up the others in a batch. */
const BATCH_LIMIT_MS = 1000
/** How long a batch waits for players whom other transactions hold. */
const BATCH_BUSY_MS = 500
/** The same for a player alone. It outlasts the locks of a frozen node. */
const PLAYER_BUSY_MS = 6000

type Payee = Pick<BattlePayee, 'player' | 'grants'>

/** What one source, such as a battle or an event's ranks, owes some players. */
export interface Debt<Owed extends Payee = Payee> {
  readonly source: Posting['source']
  /** Tells apart the debts of one source. */
  readonly part?: string
  /** Names it in the log. */
  readonly about: Readonly<Record<string, string>>
  readonly payees: readonly Owed[]
  /** Which of these players, all of one shard, are paid for good. */
  readPaid(shard: Shard, players: readonly string[]): Promise<string[]>
  /** Runs in the transaction of the grants. */
  record?(db: Db, payees: readonly Owed[]): Promise<void>
  onCommitted?(shard: Shard): void
}

function postingOf({ source }: Debt, { player, grants }: Payee): Posting {
  const items = grants.map(({ item, amount, tier }) => ({ item, amount, reason: tier }))
  return { player, source, items }
}

type OnPaid = (players: string[]) => void

export interface DeliveryParts {
  readonly shards: Shards
  readonly tasks: Tasks
  readonly metrics: Metrics
  readonly onGrant?: OnGrant
  readonly scoring?: Scoring
}

/** Takes grants, and battles' results, to the players' shards. Their keys make it safe to repeat. */
export class Delivery {
  readonly #parts: DeliveryParts
  /** By shard index. */
  readonly #slots: readonly LimitFunction[]
  /** So that a stuck player takes one slot, however many battles owe them. */
  readonly #queues = new PlayerQueues()
  readonly #underWay = new Map<string, Promise<string | null>>()
  /** How long the latest call of `onGrant` took. */
  #hookMs = 0

  constructor(parts: DeliveryParts) {
    this.#parts = parts
    this.#slots = parts.shards.all.map(() => pLimit(PAYING_TRANSACTIONS))
  }

  /** Delivers a battle's grants, each with its result. */
  deliver(payout: Payout, attempt: 'first' | 'again', onPaid: OnPaid): Promise<string | null> {
    const { scoring } = this.#parts
    const { battleId } = payout
    const debt: Debt<BattlePayee> = {
      source: { kind: 'battle', id: battleId },
      about: { battle: battleId },
      payees: payout.payees,
      readPaid: (shard, players) => readPaid(shard, battleId, players),
      record: (db, payees) => writeResults(db, payout, payees, scoring),
      onCommitted: (shard) => scoring?.onCommitted(shard, payout),
    }
    return this.deliverDebt(debt, attempt, onPaid)
  }

  /**
   * Calls `onPaid` as each transaction is durable, and returns why someone is not paid, or null. A shard that is down,
   * or a grant that fails or is slow, holds up only its own players. A call for a debt that this node is
   * paying already only waits for that.
   */
  deliverDebt(debt: Debt, attempt: 'first' | 'again', onPaid: OnPaid): Promise<string | null> {
    const key = JSON.stringify([debt.source, debt.part])
    const delivery =
      this.#underWay.get(key) ??
      this.#deliver(debt, attempt, onPaid).finally(() => this.#underWay.delete(key))
    this.#underWay.set(key, delivery)
    return delivery
  }

  async #deliver(debt: Debt, attempt: 'first' | 'again', onPaid: OnPaid): Promise<string | null> {
    const { shards, tasks, metrics } = this.#parts
    let unpaid = debt.payees.length
    const paid: OnPaid = (players) => {
      unpaid -= players.length
      for (const chunk of chunksOf(players, PLAYERS_PER_READ)) onPaid(chunk)
    }
    let failure = 'a player is not paid'
    const report = (error: unknown, player?: string): void => {
      const isPlayers = player !== undefined && !isUnavailable(error)
      if (isPlayers) metrics.grantFailures.inc()
      failure = `${isPlayers ? `player ${JSON.stringify(player)}: ` : ''}${(error as Error).message}`
      tasks.report(isPlayers ? 'a grant stays pending: delivery' : 'delivery', error, {
        ...debt.about,
        player,
      })
    }
    const payShard = async ([shard, payees]: [Shard, Payee[]]): Promise<void> => {
      const players = payees.map((payee) => payee.player)
      const done = new Set(attempt === 'again' ? await debt.readPaid(shard, players) : [])
      paid([...done])
      const owed = payees.filter((payee) => !done.has(payee.player))
      const payBatches = async (): Promise<void> => {
        while (owed.length > 0) {
          const left = await this.#payBatch(shard, debt, owed, paid)
          await Promise.all(left.map((payee) => this.#payAlone(shard, debt, payee, paid, report)))
        }
      }
      await Promise.all(Array.from({ length: PAYING_TRANSACTIONS }, () => payBatches().catch(report)))
    }
    const groups = shards.group(debt.payees, (payee) => payee.player)
    await Promise.all([...groups].map((group) => payShard(group).catch(report)))
    return unpaid === 0 ? null : failure
  }

  /** Takes the next players off `owed`, and returns those who have to be paid alone. It throws for an outage. */
  async #payBatch(shard: Shard, debt: Debt, owed: Payee[], paid: OnPaid): Promise<Payee[]> {
    let batch: Payee[] = []
    try {
      return await this.#inSlot(shard, BATCH_BUSY_MS, async () => {
        // Sized only now, by what the batches ahead of it have shown of the hook.
        if (batch.length === 0) batch = owed.splice(0, batchSize(owed, this.#hookMs))
        if (batch.length < 2) return batch
        await this.#commit(shard, debt, batch, BATCH_LIMIT_MS)
        paid(batch.map((payee) => payee.player))
        return []
      })
    } catch (error) {
      if (isUnavailable(error)) await shard.use(barrier)
      return batch
    }
  }

  /** It throws for an outage, and reports any other failure as this player's. */
  async #payAlone(
    shard: Shard,
    debt: Debt,
    payee: Payee,
    paid: OnPaid,
    report: (error: unknown, player: string) => void,
  ): Promise<void> {
    const { player, grants } = payee
    // A millisecond for each grant, so that no list is too long to be paid.
    const commit = (): Promise<void> => this.#commit(shard, debt, [payee], TRANSACTION_MS + grants.length)
    try {
      await this.#queues.run(player, () => this.#inSlot(shard, PLAYER_BUSY_MS, commit))
      paid([player])
    } catch (error) {
      if (isDuplicate(error)) {
        // The other commit may be visible and not yet durable, so this needs the barrier too.
        paid(await debt.readPaid(shard, [player]))
        return
      }
      // If the shard answers, only this connection was lost, and the others go on.
      if (isUnavailable(error)) await shard.use(barrier)
      report(error, player)
    }
  }

  /** It gives the slot up while it waits for a player whom another transaction holds. */
  #inSlot<T>(shard: Shard, patienceMs: number, work: () => Promise<T>): Promise<T> {
    const slots = this.#slots[shard.index] as LimitFunction
    return retryWhileBusy(patienceMs, () => slots(work)).catch((error) => {
      // These come as `unavailable`, but the shard is well and the trouble is a player's.
      const isLocked = error instanceof RowBusy || isConflict(error)
      throw isLocked ? new Error('a row that the grant needs is locked', { cause: error }) : error
    })
  }

  async #commit(shard: Shard, debt: Debt, payees: readonly Payee[], limitMs: number): Promise<void> {
    const { onGrant, metrics } = this.#parts
    const postings = payees.map((payee) => postingOf(debt, payee))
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
        await debt.record?.(db, payees)
      }, limitMs)
    } catch (error) {
      // It comes as `unavailable`, but the shard is well.
      if (isUnavailable(error) && !isConflict(error) && slowHook)
        throw new Error('onGrant took too long', { cause: error })
      throw error
    } finally {
      over = true
    }
    metrics.awards.inc(payees.length)
    debt.onCommitted?.(shard)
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
