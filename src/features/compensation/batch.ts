import { lockPlayers, post } from '../../ledger/books.js'
import type { OnGrant, Posting } from '../../ledger/grant-hook.js'
import { commitInChunks, inChunks } from '../../ledger/player-chunks.js'
import { barrier, type Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Db } from '../../store/mysql/tables.js'
import type { Fault } from '../spreadsheets/fault.js'
import type { Gift } from './gift-file.js'
import { planGifts, type Recipient } from './plan.js'

export interface Preview {
  readonly owed: Gift[]
  readonly faults: Fault[]
  /** Those who are owed something and have no books yet, which may mean a mistyped ID. */
  readonly strangers: string[]
}

export interface Progress {
  /** Rows that this run paid. */
  paid: number
  /** Players whom this run is done with, paid or not. */
  players: number
  readonly faults: Fault[]
}

/** A file of gifts under a name. However often it is run, a player gets each of its gifts once. */
export class Batch {
  readonly #name: string
  readonly #shards: Shards
  readonly #recipients: readonly Recipient[]
  readonly players: number

  constructor(shards: Shards, name: string, gifts: readonly Gift[]) {
    const byPlayer = new Map<string, { player: string; gifts: Gift[] }>()
    for (const gift of gifts) {
      const recipient = byPlayer.get(gift.player) ?? { player: gift.player, gifts: [] }
      recipient.gifts.push(gift)
      byPlayer.set(gift.player, recipient)
    }
    this.#name = name
    this.#shards = shards
    this.#recipients = [...byPlayer.values()]
    this.players = byPlayer.size
  }

  /** What `pay` would do now. It changes nobody's books. */
  async preview(): Promise<Preview> {
    const preview: Preview = { owed: [], faults: [], strangers: [] }
    await inChunks(this.#shards, this.#recipients, async (shard, chunk) => {
      const [plans, books] = await shard.read(
        async (db) => [await planGifts(db, this.#name, chunk), await readBooks(db, chunk)] as const,
      )
      for (const { player, owed, faults } of plans) {
        const held = books.filter((row) => row.player_id === player)
        preview.faults.push(...faults)
        preview.owed.push(...owed)
        if (owed.length > 0 && held.length === 0) preview.strangers.push(player)
        for (const { row, item, amount } of owed) {
          if (amount + (held.find((row) => row.item === item)?.amount ?? 0) <= Number.MAX_SAFE_INTEGER)
            continue
          preview.faults.push({ row, message: `${player} would have more than 2^53 - 1 of ${item}` })
        }
      }
    })
    return preview
  }

  /** A player who can't be paid holds up nobody else, and is among the faults. */
  async pay(onGrant: OnGrant | undefined, onProgress: (progress: Progress) => void): Promise<Progress> {
    const progress: Progress = { paid: 0, players: 0, faults: [] }
    const advance = (players: number): void => {
      progress.players += players
      onProgress(progress)
    }
    await commitInChunks(
      this.#shards,
      this.#recipients,
      async (shard, chunk) => {
        const { paid, faults } = await this.#commit(shard, chunk, onGrant)
        progress.paid += paid
        progress.faults.push(...faults)
        advance(chunk.length)
      },
      ({ gifts }, { message }) => {
        progress.faults.push({ row: gifts[0]?.row, message })
        advance(1)
      },
    )
    return progress
  }

  #commit(
    shard: Shard,
    chunk: readonly Recipient[],
    onGrant?: OnGrant,
  ): Promise<{ paid: number; faults: Fault[] }> {
    return shard.transaction(async (db, connection) => {
      await lockPlayers(db, chunk)
      const plans = await planGifts(db, this.#name, chunk)
      const postings = plans.map(({ player, owed, written }): Posting => {
        const items = owed.map(({ item, amount, reason }) => ({ item, amount, reason }))
        return { player, source: { kind: 'compensation', id: this.#name }, firstIndex: written, items }
      })
      const { rows } = await post(db, connection, postings, onGrant)
      // What another run wrote may be visible and not yet durable.
      if (rows.length === 0) await barrier(db)
      return { paid: rows.length, faults: plans.flatMap((plan) => plan.faults) }
    })
  }
}

function readBooks(
  db: Db,
  recipients: readonly Recipient[],
): Promise<{ player_id: string; item: string | null; amount: number | null }[]> {
  const items = new Set(recipients.flatMap(({ gifts }) => gifts.map(({ item }) => item)))
  return db
    .selectFrom('lasthit_players as p')
    .leftJoin('lasthit_balances as b', (join) =>
      join.onRef('b.player_id', '=', 'p.player_id').on('item', 'in', [...items]),
    )
    .select(['p.player_id', 'item', 'amount'])
    .where(
      'p.player_id',
      'in',
      recipients.map(({ player }) => player),
    )
    .execute()
}
