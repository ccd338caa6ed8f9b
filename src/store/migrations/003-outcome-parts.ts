import type { Migration } from 'kysely'
import { createTables } from './ddl.js'

const TABLE = `lasthit_outcome_parts (
  battle_id VARBINARY(128) NOT NULL,
  digest VARBINARY(64) NOT NULL,
  part INT NOT NULL,
  body MEDIUMBLOB NOT NULL,
  PRIMARY KEY (battle_id, digest, part)
)`

export const outcomeParts: Migration = { up: (db) => createTables(db, [TABLE]) }
