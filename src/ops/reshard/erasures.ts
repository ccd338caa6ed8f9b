import { sql } from 'kysely'
import type { Shard } from '../../store/mysql/shard.js'
import { idsIn } from '../recover/pages.js'

/** Every shard lists every erased player, so a new one gets the lists of all the others. */
export async function copyErasures(old: readonly Shard[], added: Shard): Promise<void> {
  for (const source of old) {
    // The marks that move here keep their numbers, which must not pass for later announcements.
    const { erasures } = await source.use((db) =>
      db.selectFrom('lasthit_0_pulse').select('erasures').executeTakeFirstOrThrow(),
    )
    await added.use((db) =>
      db.updateTable('lasthit_0_pulse').set({ erasures }).where('erasures', '<', erasures).execute(),
    )
    for await (const players of idsIn(source, 'lasthit_erasures', 'player')) {
      const rows = await source.use((db) =>
        db.selectFrom('lasthit_erasures').selectAll().where('player', 'in', players).execute(),
      )
      await added.use((db) =>
        db
          .insertInto('lasthit_erasures')
          .values(rows)
          .onDuplicateKeyUpdate({ requested_at: sql`GREATEST(requested_at, VALUES(requested_at))` })
          .execute(),
      )
    }
  }
}
