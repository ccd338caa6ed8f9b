import { type Migration, sql } from 'kysely'
import { createTables } from './ddl.js'

const TABLES = [
  `lasthit_pulse (
    id INT NOT NULL PRIMARY KEY,
    pulse_at BIGINT NOT NULL,
    outage_end BIGINT NOT NULL
  )`,
  `lasthit_outages (
    ended_at BIGINT NOT NULL PRIMARY KEY,
    started_at BIGINT NOT NULL,
    cause VARBINARY(8) NOT NULL
  )`,
]

export const outages: Migration = {
  async up(db) {
    await createTables(db, TABLES)
    await sql`INSERT INTO lasthit_pulse (id, pulse_at, outage_end) VALUES (1, 0, 0) ON DUPLICATE KEY UPDATE id = 1`.execute(
      db,
    )
  },
}
