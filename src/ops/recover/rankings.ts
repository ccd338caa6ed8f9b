import { sql } from 'kysely'
import { type Credit, creditGuilds } from '../../features/rankings/guild-credits.js'
import { MAX_TOTAL } from '../../features/rankings/totals.js'
import type { Shard } from '../../store/mysql/shard.js'
import { describeCredit, missingCredits, unearnedCredits } from '../audit/guild-credits.js'
import type { Finding, Recovery } from './step.js'

/** Makes guilds' totals agree with their members' results. A player's total is on one shard with what it adds up. */
export async function* guildCredits({ shards }: Recovery): AsyncGenerator<Finding> {
  for (const shard of shards.all) {
    for await (const credit of unearnedCredits(shards, shard)) {
      const what = `No result is left for ${describeCredit(credit)}, so it leaves the guild's total.`
      const loss = { kind: 'ranking', player: credit.member_id, battle: credit.battle_id }
      yield { what, loss, repair: () => takeBack(shard, credit) }
    }
  }
  for (const shard of shards.all) {
    for await (const credit of missingCredits(shards, shard)) {
      const repair = async (): Promise<void> =>
        void (await creditGuilds(shards.of(credit.guild_id), [credit]))
      yield { what: `The ranking counts again ${describeCredit(credit)}.`, repair }
    }
  }
}

/** It adds the total up anew, as one that has reached the limit can't be subtracted from. */
function takeBack(shard: Shard, { guild_id, battle_id, member_id, event }: Credit): Promise<void> {
  const ofTotal = sql`guild_id = ${guild_id} AND event = ${event}`
  return shard.transaction(async (db) => {
    // The lock that `creditGuilds` takes.
    await sql`SELECT 1 FROM lasthit_guild_totals WHERE ${ofTotal} FOR UPDATE`.execute(db)
    await db
      .deleteFrom('lasthit_guild_credits')
      .where((eb) => eb.and({ guild_id, battle_id, member_id }))
      .execute()
    await sql`DELETE FROM lasthit_guild_totals WHERE ${ofTotal}`.execute(db)
    await sql`INSERT INTO lasthit_guild_totals (guild_id, event, total, arrival, results)
      SELECT guild_id, event, LEAST(SUM(contribution), ${MAX_TOTAL}), MAX(arrival), COUNT(*)
      FROM lasthit_guild_credits WHERE ${ofTotal} GROUP BY guild_id, event`.execute(db)
  })
}
