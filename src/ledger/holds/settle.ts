import { removeJobs } from '../../store/jobs/job-rows.js'
import { barrier, type Shard } from '../../store/mysql/shard.js'
import type { Db } from '../../store/mysql/tables.js'
import { lockPlayers, post } from '../books.js'
import type { OnGrant, Posting } from '../grant-hook.js'
import { firstIndexOf, isCostOf, jobOf } from './hold.js'

/** Each refund calls `onGrant`, and the player's books stay locked meanwhile. */
const HOLDS_PER_TRANSACTION = 20

/** A battle's word on a player's holds. */
export interface Settlement {
  readonly player: string
  readonly battle: string
  /** All that are open, if left out. */
  readonly only?: number
  /** Every other hold is returned. */
  readonly used: readonly number[]
  /** For the refunds in the ledger. */
  readonly reason: string
}

/** Safe to repeat: a hold leaves `open` once, and the ledger's key admits one refund for it. */
export async function settleHolds(shard: Shard, settlement: Settlement, onGrant?: OnGrant): Promise<void> {
  const { player, battle, only } = settlement
  const used = new Set(settlement.used)
  for (let settled = HOLDS_PER_TRANSACTION; settled === HOLDS_PER_TRANSACTION; ) {
    settled = await shard.transaction(async (db, connection) => {
      await lockPlayers(db, [{ player }])
      const rows = await db
        .selectFrom('lasthit_holds')
        .select('hold')
        .where((eb) => eb.and({ player_id: player, battle_id: battle, status: 'open', hold: only }))
        .limit(HOLDS_PER_TRANSACTION)
        .execute()
      const holds = rows.map((row) => row.hold)
      // Whatever settled them may not be on disk yet, and the caller is about to delete its job.
      if (holds.length === 0) return barrier(db).then(() => 0)
      const returned = holds.filter((hold) => !used.has(hold))
      for (const hold of returned) await post(db, connection, [await refundOf(db, settlement, hold)], onGrant)
      await mark(db, settlement, 'returned', returned)
      await mark(
        db,
        settlement,
        'used',
        holds.filter((hold) => used.has(hold)),
      )
      await removeJobs(
        db,
        holds.map((hold) => jobOf({ player, battle, hold })),
      )
      return holds.length
    })
  }
}

async function refundOf(db: Db, { player, battle, reason }: Settlement, hold: number): Promise<Posting> {
  const cost = await db
    .selectFrom('lasthit_ledger')
    .select(['item', 'amount'])
    .where(isCostOf({ player, battle, hold }))
    .orderBy('source_index')
    .execute()
  const items = cost.map(({ item, amount }) => ({ item, amount: -amount, reason }))
  return { player, source: { kind: 'refund', id: battle }, firstIndex: firstIndexOf(hold), items }
}

async function mark(
  db: Db,
  { player, battle }: Settlement,
  status: 'used' | 'returned',
  holds: readonly number[],
): Promise<void> {
  if (holds.length === 0) return
  await db
    .updateTable('lasthit_holds')
    .set({ status })
    .where((eb) => eb.and({ player_id: player, battle_id: battle }))
    .where('hold', 'in', holds)
    .execute()
}

/** Stops a player's holds in a battle from counting toward its seat limit. */
export async function giveUpSeat(shard: Shard, player: string, battle: string): Promise<void> {
  await shard.use((db) =>
    db
      .updateTable('lasthit_holds')
      .set({ seat_group: null })
      .where((eb) => eb.and({ player_id: player, battle_id: battle }))
      .where('seat_group', 'is not', null)
      .execute(),
  )
}
