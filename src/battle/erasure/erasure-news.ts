// Nodes keep battles, replays and names in memory. They hear of an erasure through the pulse, which each writes to
// every shard every second anyway, so it costs an idle node nothing and no message can be lost.
import { sql } from 'kysely'
import type { Shard } from '../../store/mysql/shard.js'
import type { Db } from '../../store/mysql/tables.js'

export interface ErasedSeat {
  readonly battle: string
  readonly player: string
}

/** What one node has heard from one shard. */
export class ErasureNews {
  /** The pulse's `erasures` as last read. */
  heard: number | null = null
  readonly #listeners: ((seats: readonly ErasedSeat[]) => void)[] = []

  listen(listener: (seats: readonly ErasedSeat[]) => void): void {
    this.#listeners.push(listener)
  }

  async catchUp(db: Db): Promise<void> {
    const count = await readCount(db)
    // A node that is starting holds nothing from before.
    const after = this.heard ?? count
    if (count > after) {
      const seats = await db
        .selectFrom('lasthit_erased_battles')
        .select(['battle_id as battle', 'player_id as player'])
        .where('announcement', '>', after)
        .where('announcement', '<=', count)
        .execute()
      for (const listener of this.#listeners) listener(seats)
    }
    this.heard = count
  }
}

/** Tells all nodes of the player's battles that are newly marked. */
export function announceErasure(shard: Shard, player: string): Promise<void> {
  return shard.use(async (db) => {
    const untold = db
      .selectFrom('lasthit_erased_battles')
      .select('battle_id')
      .where((eb) => eb.and({ player_id: player, announcement: 0 }))
      .limit(1)
    while (await untold.executeTakeFirst()) {
      const count = await readCount(db)
      // One statement, since a frozen node must not hold the pulse's lock. It does nothing if another got there first.
      await sql`UPDATE lasthit_0_pulse AS p STRAIGHT_JOIN lasthit_erased_battles AS e FORCE INDEX (by_player)
        SET p.erasures = ${count + 1}, e.announcement = ${count + 1}
        WHERE p.erasures = ${count} AND e.player_id = ${player} AND e.announcement = 0`.execute(db)
    }
  })
}

async function readCount(db: Db): Promise<number> {
  return (await db.selectFrom('lasthit_0_pulse').select('erasures').executeTakeFirstOrThrow()).erasures
}
