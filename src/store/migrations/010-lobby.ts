import { type Migration, sql } from 'kysely'
import { hasColumn, hasKey } from './ddl.js'

/** Lets the lobby find players by name, and list battles by when they ended. */
export const lobby: Migration = {
  async up(db) {
    if (!(await hasColumn(db, 'lasthit_sightings', 'name')))
      await sql`ALTER TABLE lasthit_sightings ADD COLUMN name VARBINARY(400)`.execute(db)
    if (!(await hasColumn(db, 'lasthit_sightings', 'seated_at')))
      await sql`ALTER TABLE lasthit_sightings ADD COLUMN seated_at BIGINT`.execute(db)
    if (!(await hasKey(db, 'lasthit_outcomes', 'by_close')))
      await sql`ALTER TABLE lasthit_outcomes ADD KEY by_close (closed_at), DROP KEY to_prune`.execute(db)
  },
}
