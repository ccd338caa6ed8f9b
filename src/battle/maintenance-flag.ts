// On the first shard, which adding a shard does not change.
import type { Shard } from '../store/mysql/shard.js'
import type { Shards } from '../store/mysql/shards.js'

declare module '../store/mysql/tables.js' {
  interface Tables {
    /** One row, from a maintenance pause until its resume. */
    lasthit_maintenance: { id: number; starts_before: number }
  }
}

export function flagShardOf(shards: Shards): Shard {
  return shards.all[0] as Shard
}

/** Maintenance covers the battles that start before this time. Null ends it. */
export async function setMaintenance(shards: Shards, starts_before: number | null): Promise<void> {
  await flagShardOf(shards).use<unknown>((db) =>
    starts_before === null
      ? db.deleteFrom('lasthit_maintenance').execute()
      : db
          .insertInto('lasthit_maintenance')
          .values({ id: 1, starts_before })
          .onDuplicateKeyUpdate({ starts_before })
          .execute(),
  )
}

/** Whether a battle with this start would have been paused, had it been there when the maintenance began. */
export async function isInMaintenance(shards: Shards, startsAt: number): Promise<boolean> {
  const row = await flagShardOf(shards).use((db) =>
    db
      .selectFrom('lasthit_maintenance')
      .select('id')
      .where('starts_before', '>', startsAt)
      .executeTakeFirst(),
  )
  return row !== undefined
}
