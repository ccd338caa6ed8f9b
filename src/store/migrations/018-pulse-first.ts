import { type Migration, sql } from 'kysely'
import { createTables, hasColumn } from './ddl.js'

export const pulseFirst: Migration = {
  async up(db) {
    if (await hasColumn(db, 'lasthit_pulse', 'id'))
      await sql`RENAME TABLE lasthit_pulse TO lasthit_0_pulse`.execute(db)
    await createTables(db, ['lasthit_z_pulse (slot INT NOT NULL PRIMARY KEY, earlier_beat BIGINT NOT NULL)'])
    await sql`INSERT INTO lasthit_z_pulse VALUES (1, 0) ON DUPLICATE KEY UPDATE slot = 1`.execute(db)
  },
}
