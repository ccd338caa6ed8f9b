import { type Migration, sql } from 'kysely'
import { BATTLE_DDL } from './tables/battles.js'
import { CATALOG_DDL } from './tables/catalog.js'
import { GUILD_DDL } from './tables/guilds.js'
import { SHARD_DDL } from './tables/index.js'
import { OUTAGE_DDL } from './tables/outages.js'
import { PLAYER_DDL } from './tables/players.js'
import { RESHARD_DDL } from './tables/reshard.js'

export const MIGRATION_TABLE = 'lasthit_migrations'

/**
 * In the order of their names. MySQL can't roll DDL back, so each must be safe to run again after a crash. The
 * DDL in tables/ is the first migration's: once shards have run it, change a table in a new one.
 */
export const MIGRATIONS: Readonly<Record<string, Migration>> = {
  '001-tables': {
    async up(db): Promise<void> {
      for (const table of [
        ...SHARD_DDL,
        ...BATTLE_DDL,
        ...PLAYER_DDL,
        ...CATALOG_DDL,
        ...GUILD_DDL,
        ...RESHARD_DDL,
      ]) {
        await sql.raw(`CREATE TABLE IF NOT EXISTS ${table} ENGINE=InnoDB`).execute(db)
      }
    },
  },
  '002-outages': {
    async up(db): Promise<void> {
      for (const table of OUTAGE_DDL)
        await sql.raw(`CREATE TABLE IF NOT EXISTS ${table} ENGINE=InnoDB`).execute(db)
      await sql`INSERT INTO lasthit_pulse VALUES (1, 0, 0) ON DUPLICATE KEY UPDATE id = 1`.execute(db)
    },
  },
  '003-outcome-parts': {
    async up(db): Promise<void> {
      await sql`CREATE TABLE IF NOT EXISTS lasthit_outcome_parts (
        battle_id VARBINARY(128) NOT NULL,
        digest VARBINARY(64) NOT NULL,
        part INT NOT NULL,
        body MEDIUMBLOB NOT NULL,
        PRIMARY KEY (battle_id, digest, part)
      ) ENGINE=InnoDB`.execute(db)
    },
  },
}
