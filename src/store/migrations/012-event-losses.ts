import { type Migration, sql } from 'kysely'
import { hasColumn } from './ddl.js'

export const eventLosses: Migration = {
  async up(db) {
    if (!(await hasColumn(db, 'lasthit_events', 'lost')))
      await sql`ALTER TABLE lasthit_events ADD lost VARBINARY(8)`.execute(db)
  },
}
