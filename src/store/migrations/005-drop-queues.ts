import { type Migration, sql } from 'kysely'
import { hasColumn } from './ddl.js'

/** Apart from the migration that copies their work, so that one can run again after a crash. */
export const dropQueues: Migration = {
  async up(db) {
    await sql`DROP TABLE IF EXISTS lasthit_unranked`.execute(db)
    if (await hasColumn(db, 'lasthit_battles', 'sweep_at'))
      await sql`ALTER TABLE lasthit_battles DROP KEY to_sweep, DROP COLUMN sweep_at`.execute(db)
    if (await hasColumn(db, 'lasthit_outcomes', 'notify_at')) {
      await sql`ALTER TABLE lasthit_outcomes DROP KEY to_notify, DROP KEY to_compact,
        DROP COLUMN notify_at, DROP COLUMN notify_attempts, DROP COLUMN compacted, DROP COLUMN tidy_at`.execute(
        db,
      )
    }
  },
}
