import { type Migration, sql } from 'kysely'
import { createTables, hasColumn } from './ddl.js'

const TABLES = [
  `lasthit_erasures (
    player VARBINARY(128) NOT NULL PRIMARY KEY,
    requested_at BIGINT NOT NULL,
    finished_at BIGINT
  )`,
  `lasthit_erased_battles (
    battle_id VARBINARY(128) NOT NULL,
    player_id VARBINARY(128) NOT NULL,
    stage VARBINARY(8) NOT NULL,
    announcement BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (battle_id, player_id),
    KEY by_player (player_id, announcement),
    KEY by_announcement (announcement)
  )`,
]

export const erasure: Migration = {
  async up(db) {
    await createTables(db, TABLES)
    if (!(await hasColumn(db, 'lasthit_pulse', 'erasures')))
      await sql`ALTER TABLE lasthit_pulse ADD erasures BIGINT NOT NULL DEFAULT 0`.execute(db)
  },
}
