import { isDuplicate, isUnavailable } from '../mysql/errors.js'
import { barrier, type Shard } from '../mysql/shard.js'
import type { Shards } from '../mysql/shards.js'
import type { Ranker } from '../rankings/ranker.js'
import { writeResults } from '../rankings/results.js'
import type { Metrics } from '../runtime/metrics.js'
import type { Tasks } from '../runtime/tasks.js'
import { post } from './books.js'
import type { OnGrant, Posting } from './grant-hook.js'

const PLAYERS_PER_TRANSACTION = 64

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
  const rows = await shard.read((db) =>
    db
      .selectFrom('lasthit_results')
      .select('player_id')
      .where('player_id', 'in', players)
      .where('battle_id', '=', battleId)
      .execute(),
  )
  return rows.map((row) => row.player_id)
}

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

  constructor(parts: DeliveryParts) {
    this.#parts = parts
  }

  /**
   * Calls `onPaid` as each transaction is durable, and returns whether everyone is paid. A shard that is down,
   * or a grant that fails, holds up only its own players.
   */
  async deliver(
    payout: Payout,
    attempt: 'first' | 'again',
    onPaid: (players: string[]) => void,
  ): Promise<boolean> {
    let unpaid = payout.payees.length
    const paid = (players: string[]): void => {
      unpaid -= players.length
      if (players.length > 0) onPaid(players)
    }
    const groups = this.#parts.shards.group(payout.payees, (payee) => payee.player)
    const payShard = async ([shard, payees]: [Shard, Payee[]]): Promise<void> => {
      const players = payees.map((payee) => payee.player)
      const done = new Set(attempt === 'again' ? await readPaid(shard, payout.battleId, players) : [])
      paid([...done])
      const owed = payees.filter((payee) => !done.has(payee.player))
      while (owed.length > 0) await this.#pay(shard, payout, owed.splice(0, PLAYERS_PER_TRANSACTION), paid)
    }
    for (const result of await Promise.allSettled([...groups].map(payShard))) {
      if (result.status === 'rejected')
        this.#parts.tasks.report('delivery', result.reason, { battle: payout.battleId })
    }
    return unpaid === 0
  }

  async #pay(
    shard: Shard,
    payout: Payout,
    payees: Payee[],
    paid: (players: string[]) => void,
  ): Promise<void> {
    const { tasks, metrics, ranker } = this.#parts
    const players = payees.map((payee) => payee.player)
    try {
      await this.#commit(shard, payout, payees)
      metrics.awards.inc(payees.length)
      paid(players)
      if (payout.event !== null) ranker?.wake(shard)
    } catch (error) {
      if (payees.length > 1) {
        for (const payee of payees) await this.#pay(shard, payout, [payee], paid)
      } else if (isDuplicate(error)) {
        // The other commit may be visible and not yet durable, so this needs the barrier too.
        paid(await readPaid(shard, payout.battleId, players))
      } else if (isUnavailable(error)) {
        // If the shard answers, the trouble was this player's alone, such as a row that is locked.
        await shard.use(barrier)
      } else {
        metrics.grantFailures.inc()
        tasks.report('a grant stays pending: delivery', error, {
          battle: payout.battleId,
          player: players[0],
        })
      }
    }
  }

  #commit(shard: Shard, payout: Payout, payees: readonly Payee[]): Promise<void> {
    const postings = payees.map((payee) => postingOf(payout.battleId, payee))
    return shard.transaction(async (db, connection) => {
      await post(db, connection, postings, this.#parts.onGrant)
      await writeResults(db, payout, payees)
    })
  }
}
