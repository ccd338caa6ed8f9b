import { LasthitError } from '../../protocol/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import { insertListings, LISTED_COLUMNS } from './listing-rows.js'

/** Replaces a battle's tags. They are not in its log, so the rules never see them. */
export function setTags(shard: Shard, id: string, tags: readonly string[]): Promise<void> {
  return shard.transaction(async (db) => {
    const battle = await db
      .selectFrom('lasthit_battles')
      .select(LISTED_COLUMNS)
      .where('id', '=', id)
      .forUpdate()
      .executeTakeFirst()
    if (!battle) throw new LasthitError('battle_not_found', `There is no battle ${JSON.stringify(id)}.`)
    if (battle.status === 'ended') throw new LasthitError('battle_over', 'The battle has ended.')
    const changes = { tags: JSON.stringify(tags) }
    await db.updateTable('lasthit_battles').set(changes).where('id', '=', id).execute()
    await db.deleteFrom('lasthit_listings').where('battle_id', '=', id).execute()
    await insertListings(db, { ...battle, ...changes })
  })
}
