import { sql } from 'kysely'
import type { PoolConnection } from 'mysql2'
import { isRefusal, lockPlayers, post } from '../../ledger/books.js'
import { callHook, type OnGrant, type Posting, type StudioBooks } from '../../ledger/grant-hook.js'
import { chunksOf } from '../../store/mysql/chunks.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'
import type { Correction } from './correction.js'
import { readDues, readHeld } from './dues.js'
import type { Claim } from './rejudge.js'

const ROWS_PER_STATEMENT = 500

/**
 * Pays and takes, once, what one battle owes some players of one shard. Returns how many of them must wait,
 * since the battle has not paid them yet.
 */
export function settleClaims(
  shard: Shard,
  { onGrant, externalItems = [] }: StudioBooks,
  { revision, number, reason }: Correction,
  battle: string,
  claims: readonly Claim[],
): Promise<number> {
  return shard.transaction(async (db, connection) => {
    await lockPlayers(
      db,
      claims.map(({ player }) => ({ player })),
    )
    const all = await readDues(db, battle, number, claims)
    const ready = all.filter(({ pending }) => !pending)
    const heldBy = await readHeld(db, ready)
    const postings: Posting[] = []
    const records = []
    for (const { claim, amounts, written } of ready) {
      const { player } = claim
      const record = { player_id: player, battle_id: battle, revision, number, corrected_at: NOW_MS }
      const source = { kind: 'correction', id: battle } as const
      const items: Posting['items'][number][] = []
      for (const [item, due] of amounts) {
        const taking = (amount: number): Posting => {
          return { player, source, firstIndex: written, items: [{ item, amount: -amount, reason }] }
        }
        const held =
          due < 0 && onGrant && externalItems.includes(item)
            ? await mostAllowed(db, connection, onGrant, taking, -due)
            : heldBy(player, item)
        const moved = Math.max(due, 0 - held)
        if (moved !== 0) items.push({ item, amount: moved, reason })
        records.push({ ...record, item, due, moved })
      }
      if (amounts.size === 0) records.push({ ...record, item: '', due: 0, moved: 0 })
      postings.push({ player, source, firstIndex: written, items })
    }
    if (postings.length > 0) await post(db, connection, postings, onGrant, externalItems)
    for (const chunk of chunksOf(records, ROWS_PER_STATEMENT))
      await db.insertInto('lasthit_corrected_items').values(chunk).execute()
    return all.length - ready.length
  })
}

/** Only `onGrant` knows the balance of an external item, and it only says yes or no. Each try is rolled back. */
async function mostAllowed(
  db: Db,
  connection: PoolConnection,
  onGrant: OnGrant,
  taking: (amount: number) => Posting,
  wanted: number,
): Promise<number> {
  await sql`SAVEPOINT lasthit_try`.execute(db)
  let [allowed, refused] = [0, wanted + 1]
  for (let amount = wanted; amount > allowed; amount = allowed + Math.floor((refused - allowed) / 2)) {
    try {
      await callHook(onGrant, taking(amount), connection)
      allowed = amount
    } catch (error) {
      if (!isRefusal(error)) throw error
      refused = amount
    }
    await sql`ROLLBACK TO SAVEPOINT lasthit_try`.execute(db)
  }
  return allowed
}
