import { randomBytes } from 'node:crypto'
import { type Migration, sql } from 'kysely'
import { createTables, hasColumn } from './ddl.js'

const TABLES = [
  `lasthit_outcome_copies (
    battle VARBINARY(128) NOT NULL,
    digest VARBINARY(64) NOT NULL,
    part INT NOT NULL,
    body MEDIUMBLOB NOT NULL,
    copied_at BIGINT NOT NULL,
    PRIMARY KEY (battle, digest, part),
    KEY by_age (copied_at)
  )`,
  `lasthit_losses (
    digest VARBINARY(64) NOT NULL PRIMARY KEY,
    found_at BIGINT NOT NULL,
    loss MEDIUMBLOB NOT NULL
  )`,
]

export const recovery: Migration = {
  async up(db) {
    await createTables(db, TABLES)
    if (!(await hasColumn(db, 'lasthit_pulse', 'beat'))) {
      await sql`ALTER TABLE lasthit_pulse
        ADD name VARBINARY(32) NOT NULL DEFAULT '',
        ADD beat BIGINT NOT NULL DEFAULT 0,
        ADD namespace VARBINARY(16) NOT NULL DEFAULT '',
        ADD former_namespace VARBINARY(16) NOT NULL DEFAULT '',
        ADD former_beat BIGINT NOT NULL DEFAULT 0,
        ADD seen VARCHAR(6000) CHARACTER SET utf8mb4 NOT NULL DEFAULT '[]',
        ADD behind VARBINARY(1000),
        ADD recovered_at BIGINT NOT NULL DEFAULT 0`.execute(db)
    }
    await sql`UPDATE lasthit_pulse SET name = ${randomBytes(16).toString('hex')} WHERE name = ''`.execute(db)
    await sql`DROP TABLE IF EXISTS lasthit_namespace`.execute(db)
  },
}
