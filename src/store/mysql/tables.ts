import { type Kysely, sql } from 'kysely'

/**
 * Each part of the product adds its own tables to this. IDs and JSON are stored as bytes, so they compare and come
 * back exactly. Times are epoch milliseconds.
 */
export interface Tables {
  /** One row. Any `notice` but `OPEN_NOTICE` closes the shard to nodes, which report it. */
  lasthit_shard: {
    id: number
    shard_index: number
    shard_count: number
    fingerprint: string
    notice: string | null
  }
  lasthit_barrier: { slot: number; writes: number }
}

export type Db = Kysely<Tables>

/** The shard's own clock, which all nodes share however their clocks differ. */
export const NOW_SQL = 'CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)'
export const NOW_MS = sql.raw<number>(NOW_SQL)

export async function readClock(db: Db): Promise<number> {
  return (await db.selectNoFrom(NOW_MS.as('now')).executeTakeFirstOrThrow()).now
}
