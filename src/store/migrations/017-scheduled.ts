import { type Migration, sql } from 'kysely'
import { NOW_MS } from '../mysql/tables.js'
import { hasColumn } from './ddl.js'

export const scheduled: Migration = {
  async up(db) {
    if (!(await hasColumn(db, 'lasthit_listings', 'scheduled'))) {
      await sql`ALTER TABLE lasthit_listings
        ADD scheduled TINYINT NOT NULL DEFAULT 0, ADD starts_at BIGINT NOT NULL DEFAULT 0,
        DROP KEY by_age, ADD KEY by_age (tag, event, rules, stage, scheduled, created_at, battle_id),
        DROP KEY by_hp, ADD KEY by_hp (tag, event, rules, stage, scheduled, hp, battle_id),
        ADD KEY by_start (scheduled, tag, event, rules, starts_at)`.execute(db)
    }
    await sql`UPDATE lasthit_listings AS l JOIN lasthit_battles AS b ON b.id = l.battle_id
      SET l.starts_at = b.starts_at,
        l.scheduled = b.status = 'open' AND b.starts_at > ${NOW_MS}`.execute(db)
    await sql`UPDATE lasthit_jobs AS j JOIN lasthit_listings AS l ON l.battle_id = j.owner_id
      SET j.due_at = l.starts_at, j.run_at = l.starts_at
      WHERE j.kind = 'timer' AND l.scheduled = 1 AND l.starts_at < j.due_at`.execute(db)
  },
}
