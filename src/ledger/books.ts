import { type Selectable, sql } from 'kysely'
import type { PoolConnection } from 'mysql2'
import { LasthitError } from '../protocol/errors.js'
import type { Item } from '../protocol/values.js'
import { chunksOf } from '../store/mysql/chunks.js'
import type { Shard } from '../store/mysql/shard.js'
import { type Db, NOW_MS, type Tables } from '../store/mysql/tables.js'
import { addToChecksum, type LedgerRow } from './checksum.js'
import { callHook, type OnGrant, type Posting } from './grant-hook.js'

/** With every column full and escaped, this many ledger rows take under 1 MiB. */
const ROWS_PER_STATEMENT = 200

type Balance = Selectable<Tables['lasthit_balances']>

export interface Posted {
  readonly rows: readonly LedgerRow[]
  /** What the players now hold of the items that moved. */
  readonly balances: readonly Balance[]
}

/**
 * Writes postings, in order, in the caller's transaction. It fails with a duplicate key if one of
 * them was written before, and with a refusal if a balance would leave its range.
 */
export async function post(
  db: Db,
  connection: PoolConnection,
  postings: readonly Posting[],
  onGrant?: OnGrant,
  externalItems: readonly string[] = [],
): Promise<Posted> {
  await lockPlayers(db, postings)
  const paying = postings.filter((posting) => posting.items.length > 0)
  if (paying.length === 0) return { rows: [], balances: [] }
  const rows = await numberEntries(db, paying)
  const balances = new Map<string, Balance>()
  for (const chunk of chunksOf(rows, ROWS_PER_STATEMENT)) {
    await db.insertInto('lasthit_ledger').values(chunk).execute()
    for (const balance of await moveBalances(db, chunk, externalItems)) balances.set(keyOf(balance), balance)
  }
  if (onGrant) for (const posting of paying) await callHook(onGrant, posting, connection)
  return { rows, balances: [...balances.values()].filter(({ item }) => !externalItems.includes(item)) }
}

export function isRefusal(error: unknown): error is LasthitError {
  return error instanceof LasthitError && ['insufficient_balance', 'balance_overflow'].includes(error.code)
}

/**
 * Locks the players' books, and sets entry numbers aside for any items. An upsert locks a missing row as well
 * as one that exists, and sorting keeps batches from deadlocking.
 */
export async function lockPlayers(
  db: Db,
  postings: readonly { player: string; items?: readonly unknown[] }[],
): Promise<void> {
  const rows = postings.map(({ player, items }) => ({ player_id: player, entries: items?.length ?? 0 }))
  await db
    .insertInto('lasthit_players')
    .values(rows.sort((a, b) => (a.player_id < b.player_id ? -1 : 1)))
    .onDuplicateKeyUpdate({ entries: sql`entries + VALUES(entries)` })
    .execute()
}

/** Makes the postings' ledger rows, with the entry numbers that `lockPlayers` set aside. */
async function numberEntries(db: Db, postings: readonly Posting[]): Promise<LedgerRow[]> {
  const counts = await db
    .selectFrom('lasthit_players')
    .select(['player_id', 'entries', NOW_MS.as('now')])
    .where(
      'player_id',
      'in',
      postings.map((posting) => posting.player),
    )
    .execute()
  return counts.flatMap(({ player_id, entries, now }) =>
    postings
      .filter((posting) => posting.player === player_id)
      .flatMap(({ source, items, firstIndex = 0 }) =>
        items.map((item, index) => ({ ...item, source, index: firstIndex + index })),
      )
      .map(({ source, index, item, amount, reason }, at, all) => ({
        player_id,
        entry: entries - all.length + at + 1,
        source_kind: source.kind,
        source_id: source.id,
        source_index: index,
        item,
        amount,
        reason,
        created_at: now,
      })),
  )
}

function keyOf({ player_id, item }: Balance | LedgerRow): string {
  return JSON.stringify([player_id, item])
}

async function moveBalances(
  db: Db,
  rows: readonly LedgerRow[],
  externalItems: readonly string[],
): Promise<Balance[]> {
  const stored = await db
    .selectFrom('lasthit_balances')
    .selectAll()
    .where('player_id', 'in', [...new Set(rows.map((row) => row.player_id))])
    .where('item', 'in', [...new Set(rows.map((row) => row.item))])
    .execute()
  const before = new Map(stored.map((balance) => [keyOf(balance), balance]))
  const after: typeof before = new Map()
  for (const row of rows) {
    const { player_id, item, amount } = row
    const key = keyOf(row)
    const { amount: held = 0, checksum = 0 } = after.get(key) ?? before.get(key) ?? {}
    if (amount < 0 && held + amount < 0 && !externalItems.includes(item)) {
      const message = `${player_id} has ${held} of ${item}, and needs ${-amount}`
      throw new LasthitError('insufficient_balance', message)
    }
    if (held + amount > Number.MAX_SAFE_INTEGER) {
      throw new LasthitError('balance_overflow', `${player_id} would have more than 2^53 - 1 of ${item}`)
    }
    after.set(key, { player_id, item, amount: held + amount, checksum: addToChecksum(checksum, row) })
  }
  const balances = [...after.values()]
  await db
    .insertInto('lasthit_balances')
    .values(balances)
    .onDuplicateKeyUpdate({ amount: sql`VALUES(amount)`, checksum: sql`VALUES(checksum)` })
    .execute()
  return balances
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
