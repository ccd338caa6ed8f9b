import { isNoWaitRefusal, RowBusy } from '../store/mysql/busy-rows.js'
import { chunksOf } from '../store/mysql/chunks.js'
import { run } from '../store/mysql/plain-sql.js'
import { type Db, NOW_SQL } from '../store/mysql/tables.js'

export interface Balance {
  readonly amount: number
  readonly checksum: number
}

/** What a transaction knows of a player whose lock it holds. */
export interface Book {
  /** The number of the player's latest entry. */
  entries: number
  /** By item, of those that were asked for. */
  readonly balances: Map<string, Balance>
  /** The shard's time. */
  readonly now: number
}

interface Change {
  readonly player: string
  readonly items?: readonly { readonly item: string }[]
}

type LockedRow = { player_id: string; entries: number; now: number } & (Balance | { amount: null })

const ITEMS_PER_READ = 1000

// A scan would trip over other players' locks. Most postings move one item, so its balances come with the lock.
const LOCK = `select p.player_id, entries, amount, checksum, ${NOW_SQL} as now
  from lasthit_players as p force index (primary)
  left join lasthit_balances as b force index (primary) on b.player_id = p.player_id and item = ?
  where p.player_id in (?) for update nowait`
const COUNT =
  'insert into `lasthit_players` (player_id, entries) values ? on duplicate key update entries = entries + values(entries)'
const READ_BALANCES =
  'select player_id, item, amount, checksum from lasthit_balances where player_id in (?) and item in (?)'

/**
 * Locks the players' books, sets entry numbers aside for their items, and returns the books as they were. It throws
 * `RowBusy` if one is taken, on which `Shard.transaction` starts over.
 */
export async function openBooks(db: Db, changes: readonly Change[]): Promise<Map<string, Book>> {
  const counts = new Map<string, number>()
  const moved = new Set<string>()
  for (const { player, items = [] } of changes) {
    counts.set(player, (counts.get(player) ?? 0) + items.length)
    for (const { item } of items) moved.add(item)
  }
  const players = [...counts.keys()].sort()
  const [firstItem = '', ...otherItems] = moved

  let books = await lock(db, players, firstItem)
  const hasNewcomers = books.size < players.length
  // An upsert locks a missing row too. Two batches with the same newcomers meet here, and the order keeps them from deadlocking.
  if (hasNewcomers || moved.size > 0)
    await run(db, COUNT, [players.map((player) => [player, counts.get(player)])])
  if (hasNewcomers && moved.size > 0) {
    books = await lock(db, players, firstItem)
    for (const [player, book] of books) book.entries -= counts.get(player) ?? 0
  }
  for (const items of chunksOf(otherItems, ITEMS_PER_READ)) {
    const { rows } = await run<Balance & { player_id: string; item: string }>(db, READ_BALANCES, [
      players,
      items,
    ])
    for (const row of rows) books.get(row.player_id)?.balances.set(row.item, row)
  }
  return books
}

async function lock(db: Db, players: readonly string[], item: string): Promise<Map<string, Book>> {
  const { rows } = await run<LockedRow>(db, LOCK, [item, players]).catch((error) => {
    const whose = players.length === 1 ? `player ${players[0]}` : 'a player'
    throw isNoWaitRefusal(error) ? new RowBusy(`The row of ${whose}`) : error
  })
  return new Map(
    rows.map((row) => {
      const balances = new Map(row.amount === null ? [] : [[item, row]])
      return [row.player_id, { entries: row.entries, balances, now: row.now }]
    }),
  )
}
