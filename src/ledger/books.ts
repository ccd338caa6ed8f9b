import type { Selectable } from 'kysely'
import type { PoolConnection } from 'mysql2'
import { LasthitError } from '../protocol/errors.js'
import type { Item } from '../protocol/values.js'
import { chunksOf } from '../store/mysql/chunks.js'
import { run } from '../store/mysql/plain-sql.js'
import type { Shard } from '../store/mysql/shard.js'
import type { Db, Tables } from '../store/mysql/tables.js'
import { addToChecksum, LEDGER_COLUMNS, type LedgerRow } from './checksum.js'
import { callHook, type OnGrant, type Posting } from './grant-hook.js'
import { type Book, openBooks } from './open-books.js'

/** With every column full and escaped, this many ledger rows take under 1 MiB. */
const ROWS_PER_STATEMENT = 200

const WRITE_ROWS = `insert into \`lasthit_ledger\` (${LEDGER_COLUMNS.join(', ')}) values ?`
const WRITE_BALANCES = `insert into \`lasthit_balances\` (player_id, item, amount, checksum) values ?
  on duplicate key update amount = values(amount), checksum = values(checksum)`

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
  const books = await openBooks(db, postings)
  const bookOf = (player: string): Book => books.get(player) as Book
  const paying = postings.filter((posting) => posting.items.length > 0)
  const rows = paying.flatMap((posting) => rowsOf(posting, bookOf(posting.player)))
  // First, so that a repeat fails as a duplicate and not for what the first time left in the balance.
  for (const chunk of chunksOf(rows, ROWS_PER_STATEMENT))
    await run(db, WRITE_ROWS, [chunk.map((row) => LEDGER_COLUMNS.map((column) => row[column]))])
  const moves = rows.map((row) => move(bookOf(row.player_id), row, externalItems))
  const balances = [...new Map(moves.map((one) => [JSON.stringify([one.player_id, one.item]), one])).values()]
  for (const chunk of chunksOf(balances, ROWS_PER_STATEMENT))
    await run(db, WRITE_BALANCES, [chunk.map((one) => [one.player_id, one.item, one.amount, one.checksum])])
  if (onGrant) for (const posting of paying) await callHook(onGrant, posting, connection)
  return { rows, balances: balances.filter(({ item }) => !externalItems.includes(item)) }
}

export function isRefusal(error: unknown): error is LasthitError {
  return error instanceof LasthitError && ['insufficient_balance', 'balance_overflow'].includes(error.code)
}

/** Locks the players' books until the transaction ends. It waits for them as `openBooks` says. */
export async function lockPlayers(db: Db, players: readonly { player: string }[]): Promise<void> {
  await openBooks(
    db,
    players.map(({ player }) => ({ player })),
  )
}

function rowsOf({ player, source, items, firstIndex = 0 }: Posting, book: Book): LedgerRow[] {
  return items.map(({ item, amount, reason }, index) => ({
    player_id: player,
    entry: ++book.entries,
    source_kind: source.kind,
    source_id: source.id,
    source_index: firstIndex + index,
    item,
    amount,
    reason,
    created_at: book.now,
  }))
}

/** Adds a row to its balance in the book, and returns the new one. */
function move({ balances }: Book, row: LedgerRow, externalItems: readonly string[]): Balance {
  const { player_id, item, amount } = row
  const { amount: held = 0, checksum = 0 } = balances.get(item) ?? {}
  if (amount < 0 && held + amount < 0 && !externalItems.includes(item)) {
    const message = `${player_id} has ${held} of ${item}, and needs ${-amount}`
    throw new LasthitError('insufficient_balance', message)
  }
  if (held + amount > Number.MAX_SAFE_INTEGER) {
    throw new LasthitError('balance_overflow', `${player_id} would have more than 2^53 - 1 of ${item}`)
  }
  const balance = { player_id, item, amount: held + amount, checksum: addToChecksum(checksum, row) }
  balances.set(item, balance)
  return balance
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
