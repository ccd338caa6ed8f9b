import { type Migration, sql } from 'kysely'
import { createTables, hasColumn } from './ddl.js'

const BATTLES_PER_READ = 200

const TABLES = [
  `lasthit_gift_runs (
    digest VARBINARY(16) NOT NULL PRIMARY KEY,
    batch VARBINARY(128) NOT NULL,
    status VARBINARY(16) NOT NULL,
    players INT NOT NULL,
    players_done INT NOT NULL,
    faults MEDIUMBLOB NOT NULL,
    fault_count INT NOT NULL,
    started_by VARBINARY(128) NOT NULL,
    started_at BIGINT NOT NULL,
    KEY by_age (started_at)
  )`,
  `lasthit_gift_parts (
    digest VARBINARY(16) NOT NULL,
    part INT NOT NULL,
    body MEDIUMBLOB NOT NULL,
    PRIMARY KEY (digest, part)
  )`,
  `lasthit_corrections (
    revision INT NOT NULL,
    number INT NOT NULL,
    right_revision INT NOT NULL,
    reason VARBINARY(2000) NOT NULL,
    started_by VARBINARY(128) NOT NULL,
    started_at BIGINT NOT NULL,
    PRIMARY KEY (revision, number)
  )`,
  `lasthit_corrected_items (
    player_id VARBINARY(128) NOT NULL,
    battle_id VARBINARY(128) NOT NULL,
    number INT NOT NULL,
    item VARBINARY(128) NOT NULL,
    revision INT NOT NULL,
    due BIGINT NOT NULL,
    moved BIGINT NOT NULL,
    corrected_at BIGINT NOT NULL,
    PRIMARY KEY (player_id, battle_id, number, item),
    KEY by_correction (player_id, revision, number, item)
  )`,
]

interface Stored {
  readonly id: string
  readonly definition: string
}

export const corrections: Migration = {
  async up(db) {
    await createTables(db, TABLES)
    if (!(await hasColumn(db, 'lasthit_battles', 'catalog_revision'))) {
      await sql`ALTER TABLE lasthit_battles ADD catalog_revision INT, ADD corrected INT NOT NULL DEFAULT 0,
        ADD skipped_why BLOB, ADD KEY to_correct (catalog_revision, corrected)`.execute(db)
    }
    for (let after: string | undefined = ''; after !== undefined; ) {
      const { rows }: { rows: Stored[] } = await sql<Stored>`
        SELECT id, definition FROM lasthit_battles
        WHERE id > ${after} ORDER BY id LIMIT ${BATTLES_PER_READ}`.execute(db)
      // The JSON is read here because MySQL's functions refuse some that 0.1.0 stored.
      const cases = rows.map(
        ({ id, definition }) => sql`WHEN ${id} THEN ${JSON.parse(definition).catalog?.revision ?? null}`,
      )
      if (rows.length > 0) {
        await sql`UPDATE lasthit_battles SET catalog_revision = CASE id ${sql.join(cases, sql` `)} END
          WHERE id IN (${sql.join(rows.map(({ id }) => id))})`.execute(db)
      }
      after = rows.at(-1)?.id
    }
  },
}
