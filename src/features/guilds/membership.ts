import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { isDuplicate } from '../../store/mysql/errors.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'
import { lockGuild } from './guilds.js'
import { noteDeparture } from './roster-history.js'
import { Coordinator } from './xa/coordinator.js'

export const MAX_MEMBERS = 50

/**
 * Who is in which guild. A change locks the player's pointer and then the guild, never the other way round,
 * because no server could see a deadlock that spans two of them.
 */
export class Membership {
  readonly #shards: Shards
  readonly #coordinator = new Coordinator()

  constructor(shards: Shards) {
    this.#shards = shards
  }

  /** Returns false if the player was a member already. */
  join(guild: string, player: string): Promise<boolean> {
    const point = async (db: Db): Promise<boolean> => {
      await db
        .insertInto('lasthit_guild_pointers')
        .values({ player_id: player, guild_id: null })
        .onDuplicateKeyUpdate({ guild_id: sql`guild_id` })
        .execute()
      const current = await lockPointer(db, player)
      if (current === guild) return false
      if (current !== null) {
        const where = `Player ${JSON.stringify(player)} is in guild ${JSON.stringify(current)}`
        throw new LasthitError('in_another_guild', `${where}, and must leave it first.`)
      }
      await setPointer(db, player, guild)
      return true
    }
    const seat = async (db: Db): Promise<void> => {
      if ((await lockGuild(db, guild)) >= MAX_MEMBERS)
        throw new LasthitError('guild_full', `Guild ${JSON.stringify(guild)} has ${MAX_MEMBERS} members.`)
      await db
        .insertInto('lasthit_guild_members')
        .values({ guild_id: guild, player_id: player, joined_at: NOW_MS })
        .execute()
        .catch((error) => {
          // This node stalled until it lost the pointer's lock, and a retry has joined meanwhile.
          throw isDuplicate(error)
            ? new LasthitError('unavailable', 'The join took too long. Try again.')
            : error
        })
    }
    return this.#coordinator.commit({
      first: { shard: this.#shards.of(player), run: point },
      second: { shard: this.#shards.of(guild), run: seat },
    })
  }

  /** Returns false if the player was not a member. */
  leave(guild: string, player: string): Promise<boolean> {
    const clear = async (db: Db): Promise<boolean> => {
      if ((await lockPointer(db, player)) !== guild) return false
      await setPointer(db, player, null)
      return true
    }
    const unseat = async (db: Db): Promise<void> => {
      await noteDeparture(db, guild, player)
      await db
        .deleteFrom('lasthit_guild_members')
        .where('guild_id', '=', guild)
        .where('player_id', '=', player)
        .execute()
    }
    return this.#coordinator.commit({
      first: { shard: this.#shards.of(player), run: clear },
      second: { shard: this.#shards.of(guild), run: unseat },
    })
  }

  /** It takes no lock, so while a branch is undecided it gives the guild from before. */
  async guildOf(player: string): Promise<string | null> {
    const row = await this.#shards
      .of(player)
      .read((db) =>
        db
          .selectFrom('lasthit_guild_pointers')
          .select('guild_id')
          .where('player_id', '=', player)
          .executeTakeFirst(),
      )
    return row?.guild_id ?? null
  }
}

/** Waits for any change to this player's guild, and keeps the next one off until the transaction ends. */
export async function lockPointer(db: Db, player: string): Promise<string | null> {
  const row = await db
    .selectFrom('lasthit_guild_pointers')
    .select('guild_id')
    .where('player_id', '=', player)
    .forUpdate()
    .executeTakeFirst()
  return row?.guild_id ?? null
}

async function setPointer(db: Db, player: string, guild: string | null): Promise<void> {
  await db
    .updateTable('lasthit_guild_pointers')
    .set({ guild_id: guild })
    .where('player_id', '=', player)
    .execute()
}
