import { sql } from 'kysely'
import { chunksOf } from '../../store/mysql/chunks.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'

const GUILDS_PER_READ = 100
/** Well past the longest review of an event. */
const KEEP_DEPARTURES_MS = 90 * 24 * 60 * 60 * 1000

interface Seat {
  readonly guild: string
  readonly player: string
  readonly joinedAt: number
}

/** Call it in the transaction that removes the member, before that. */
export async function noteDeparture(db: Db, guild: string, player: string): Promise<void> {
  await sql`INSERT INTO lasthit_guild_departures (guild_id, left_at, member_id, joined_at)
    SELECT guild_id, ${NOW_MS}, player_id, joined_at FROM lasthit_guild_members
    WHERE guild_id = ${guild} AND player_id = ${player}
    ON DUPLICATE KEY UPDATE left_at = left_at`.execute(db)
  await sql`DELETE FROM lasthit_guild_departures
    WHERE guild_id = ${guild} AND left_at < ${NOW_MS} - ${KEEP_DEPARTURES_MS}`.execute(db)
}

/** Whether anyone has lately left the guild, as all have from one that was deleted. */
export async function hasDepartures(shards: Shards, guild: string): Promise<boolean> {
  const row = await shards
    .of(guild)
    .use((db) =>
      db
        .selectFrom('lasthit_guild_departures')
        .select('left_at')
        .where('guild_id', '=', guild)
        .limit(1)
        .executeTakeFirst(),
    )
  return row !== undefined
}

/**
 * The members that guilds had at one past instant, oldest first, however much later each shard is read. Nobody is
 * on two rosters, and a guild with nobody has no entry.
 */
export async function readRostersAt(
  shards: Shards,
  guilds: readonly string[],
  at: number,
  leaveOut: ReadonlySet<string>,
): Promise<Map<string, string[]>> {
  const seats = new Map<string, Seat>()
  for (const [shard, group] of shards.group(guilds, (guild) => guild)) {
    for (const chunk of chunksOf(group, GUILDS_PER_READ)) {
      for (const seat of await shard.read((db) => selectSeats(db, chunk, at))) {
        // Shards' clocks differ, so one who changed guilds just then can seem to be in both.
        if (seat.joinedAt >= (seats.get(seat.player)?.joinedAt ?? 0)) seats.set(seat.player, seat)
      }
    }
  }
  const rosters = new Map<string, string[]>()
  for (const { guild, player } of [...seats.values()].sort((a, b) => a.joinedAt - b.joinedAt)) {
    if (!leaveOut.has(player)) rosters.get(guild)?.push(player) ?? rosters.set(guild, [player])
  }
  return rosters
}

async function selectSeats(db: Db, guilds: readonly string[], at: number): Promise<Seat[]> {
  const joined = sql`guild_id IN (${sql.join(guilds)}) AND joined_at <= ${at}`
  const { rows } = await sql<Seat>`
    SELECT guild_id AS guild, player_id AS player, joined_at AS joinedAt FROM lasthit_guild_members WHERE ${joined}
    UNION ALL SELECT guild_id, member_id, joined_at FROM lasthit_guild_departures
      WHERE ${joined} AND left_at > ${at}`.execute(db)
  return rows
}
