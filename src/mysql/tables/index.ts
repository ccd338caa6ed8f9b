import { type Kysely, sql } from 'kysely'
import type { BattleTables } from './battles.js'
import type { CatalogTables } from './catalog.js'
import type { GuildTables } from './guilds.js'
import type { OutageTables } from './outages.js'
import type { PlayerTables } from './players.js'
import type { ReshardTables } from './reshard.js'

/** IDs and JSON are stored as bytes, so they compare and come back exactly. Times are epoch milliseconds. */
export interface Tables
  extends BattleTables,
    PlayerTables,
    CatalogTables,
    GuildTables,
    ReshardTables,
    OutageTables {
  /** One row. While `notice` is set the shard is closed to nodes, which report it. */
  lasthit_shard: {
    id: number
    shard_index: number
    shard_count: number
    fingerprint: string
    notice: string | null
  }
  lasthit_barrier: { slot: number; writes: number }
}

export const SHARD_DDL: readonly string[] = [
  `lasthit_shard (
    id INT NOT NULL PRIMARY KEY,
    shard_index INT NOT NULL,
    shard_count INT NOT NULL,
    fingerprint VARBINARY(16) NOT NULL,
    notice VARBINARY(500)
  )`,
  `lasthit_barrier (
    slot INT NOT NULL PRIMARY KEY,
    writes BIGINT NOT NULL
  )`,
]

export type Db = Kysely<Tables>

/** The shard's own clock, which all nodes share however their clocks differ. */
export const NOW_MS = sql<number>`CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)`
