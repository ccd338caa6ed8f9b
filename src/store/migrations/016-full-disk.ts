import { type Migration, sql } from 'kysely'
import { hasColumn } from './ddl.js'

export const fullDisk: Migration = {
  async up(db) {
    if (!(await hasColumn(db, 'lasthit_pulse', 'out_of_space')))
      await sql`ALTER TABLE lasthit_pulse ADD out_of_space TINYINT NOT NULL DEFAULT 0`.execute(db)
  },
}
