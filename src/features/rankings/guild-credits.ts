import { sql } from 'kysely'
import { barrier, type Shard } from '../../store/mysql/shard.js'
import type { Tables } from '../../store/mysql/tables.js'
import { addToTotals, readTotals, type Score } from './totals.js'

export type Credit = Tables['lasthit_guild_credits']

/** Adds to guilds' totals, all on one shard, the credits that they lack. Returns those totals, durable. */
export function creditGuilds(shard: Shard, credits: readonly Credit[]): Promise<Score[]> {
  const keyOf = (credit: Credit): string =>
    JSON.stringify([credit.guild_id, credit.battle_id, credit.member_id])
  const scoreOf = ({ guild_id, event, contribution, arrival }: Credit): Score => {
    return { id: guild_id, event, total: contribution, arrival, results: 1 }
  }
  const scores = credits.map(scoreOf)
  return shard.transaction(async (db) => {
    // Adding nothing locks the totals, so that what is read next stays true. The guilds' own rows are left alone.
    await addToTotals(
      db,
      'guilds',
      scores.map((score) => ({ ...score, total: 0, arrival: 0, results: 0 })),
    )
    const keys = credits.map(
      ({ guild_id, battle_id, member_id }) => sql`(${guild_id}, ${battle_id}, ${member_id})`,
    )
    const stored = await db
      .selectFrom('lasthit_guild_credits')
      .selectAll()
      .where(sql<boolean>`(guild_id, battle_id, member_id) IN (${sql.join(keys)})`)
      .execute()
    const counted = new Set(stored.map(keyOf))
    const fresh = credits.filter((credit) => !counted.has(keyOf(credit)))
    if (fresh.length > 0) {
      await db.insertInto('lasthit_guild_credits').values(fresh).execute()
      await addToTotals(db, 'guilds', fresh.map(scoreOf))
    } else await barrier(db)
    return readTotals(db, 'guilds', scores)
  })
}
