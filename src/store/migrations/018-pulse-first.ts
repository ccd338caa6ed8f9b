import { type Migration, sql } from 'kysely'
import { hasColumn } from './ddl.js'

export const pulseFirst: Migration = {
  async up(db) {
    if (!(await hasColumn(db, 'lasthit_0_pulse', 'id')))
      await sql`RENAME TABLE lasthit_pulse TO lasthit_0_pulse`.execute(db)
  },
}
