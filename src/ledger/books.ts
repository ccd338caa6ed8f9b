import { sql } from 'kysely'
import type { PoolConnection } from 'mysql2'
import type { Shard } from '../mysql/shard.js'
import { type Db, NOW_MS } from '../mysql/tables/index.js'
import { LasthitError } from '../protocol/errors.js'
import type { Item } from '../protocol/values.js'
import { callHook, type OnGrant, type Posting } from './grant-hook.js'

/**
 * Writes postings, one for each player, in the caller's transaction. It fails with a duplicate key if one of
 * them was written before.
 */
export async function post(
  db: Db,
  connection: PoolConnection,
  postings: readonly Posting[],
  onGrant?: OnGrant,
): Promise<void> {
  await lockPlayers(db, postings)
  const paying = postings.filter((posting) => posting.items.length > 0)
  if (paying.length === 0) return
  await appendEntries(db, paying)
  await moveBalances(db, paying)
  if (onGrant) for (const posting of paying) await callHook(onGrant, posting, connection)
}

/** An upsert locks a missing row as well as one that exists, and sorting keeps batches from deadlocking. */
async function lockPlayers(db: Db, postings: readonly Posting[]): Promise<void> {
  const rows = postings.map(({ player, items }) => ({ player_id: player, entries: items.length }))
  await db
    .insertInto('lasthit_players')
    .values(rows.sort((a, b) => (a.player_id < b.player_id ? -1 : 1)))
    .onDuplicateKeyUpdate({ entries: sql`entries + VALUES(entries)` })
    .execute()
}

async function appendEntries(db: Db, postings: readonly Posting[]): Promise<void> {
  const players = postings.map((posting) => posting.player)
  const counts = await db
    .selectFrom('lasthit_players')
    .selectAll()
    .where('player_id', 'in', players)
    .execute()
  const entries = new Map(counts.map((row) => [row.player_id, row.entries]))
  const rows = postings.flatMap(({ player, source, items }) =>
    items.map(({ item, amount, reason }, index) => ({
      player_id: player,
      entry: (entries.get(player) ?? 0) - items.length + index + 1,
      source_kind: source.kind,
      source_id: source.id,
      source_index: index,
      item,
      amount,
      reason,
      created_at: NOW_MS,
    })),
  )
  await db.insertInto('lasthit_ledger').values(rows).execute()
}

async function moveBalances(db: Db, postings: readonly Posting[]): Promise<void> {
  const keyOf = (player: string, item: string): string => JSON.stringify([player, item])
  const stored = await db
    .selectFrom('lasthit_balances')
    .selectAll()
    .where(
      'player_id',
      'in',
      postings.map((posting) => posting.player),
    )
    .where('item', 'in', [...new Set(postings.flatMap((posting) => posting.items.map(({ item }) => item)))])
    .execute()
  const before = new Map(stored.map((row) => [keyOf(row.player_id, row.item), row]))
  const after = new Map<string, { player_id: string; item: string; amount: number }>()
  for (const { player, items } of postings) {
    for (const { item, amount } of items) {
      const key = keyOf(player, item)
      const held = (after.get(key) ?? before.get(key))?.amount ?? 0
      if (held + amount < 0) {
        throw new LasthitError(
          'insufficient_balance',
          `${player} has ${held} of ${item}, and needs ${-amount}`,
        )
      }
      if (held + amount > Number.MAX_SAFE_INTEGER) {
        throw new LasthitError('balance_overflow', `${player} would have more than 2^53 - 1 of ${item}`)
      }
      after.set(key, { player_id: player, item, amount: held + amount })
    }
  }
  await db
    .insertInto('lasthit_balances')
    .values([...after.values()])
    .onDuplicateKeyUpdate({ amount: sql`VALUES(amount)` })
    .execute()
}

export function readInventory(shard: Shard, player: string): Promise<Item[]> {
  return shard.read((db) =>
    db
      .selectFrom('lasthit_balances')
      .select(['item', 'amount'])
      .where('player_id', '=', player)
      .where('amount', '!=', 0)
      .orderBy('item')
      .execute(),
  )
}
