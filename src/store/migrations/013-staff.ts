import { type Migration, sql } from 'kysely'
import { createTables } from './ddl.js'

const TABLES = [
  `lasthit_staff_keys (
    digest VARBINARY(64) NOT NULL PRIMARY KEY,
    name VARBINARY(128) NOT NULL,
    name_in_use VARBINARY(128),
    role VARBINARY(16) NOT NULL,
    created_at BIGINT NOT NULL,
    created_by VARBINARY(128) NOT NULL,
    revoked_at BIGINT,
    revoked_by VARBINARY(128),
    UNIQUE KEY one_for_a_name (name_in_use)
  )`,
  `lasthit_staff_log (
    entry BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    logged_at BIGINT NOT NULL,
    actor VARBINARY(128),
    role VARBINARY(16),
    action VARBINARY(255) NOT NULL,
    path BLOB NOT NULL,
    details MEDIUMBLOB,
    reason BLOB,
    outcome VARBINARY(8) NOT NULL,
    code BLOB,
    KEY by_actor (actor, entry)
  )`,
  `lasthit_maintenance (
    id INT NOT NULL PRIMARY KEY,
    since BIGINT,
    starts_before BIGINT,
    message BLOB
  )`,
]

export const staff: Migration = {
  async up(db) {
    await createTables(db, TABLES)
    await sql`INSERT IGNORE INTO lasthit_maintenance (id) VALUES (1)`.execute(db)
  },
}
