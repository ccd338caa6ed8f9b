import { z } from 'zod'
import { LasthitError } from '../../protocol/errors.js'
import { idSchema } from '../../protocol/values.js'
import { chunksOf } from '../../store/mysql/chunks.js'
import { barrier } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'

const IDS_PER_READ = 1000

export const guildSchema = z.object({
  id: idSchema,
  name: z.string().nullable(),
  createdAt: z.iso.datetime(),
  members: z.array(z.object({ player: idSchema, joinedAt: z.iso.datetime() })).describe('Oldest first.'),
})
export type Guild = z.infer<typeof guildSchema>

function notFound(id: string): LasthitError {
  return new LasthitError('guild_not_found', `There is no guild ${JSON.stringify(id)}.`)
}

/** Creates a guild, or renames it. */
export function putGuild(shards: Shards, id: string, name: string | null): Promise<'created' | 'exists'> {
  return shards.of(id).use(async (db) => {
    const { numInsertedOrUpdatedRows } = await db
      .insertInto('lasthit_guilds')
      .values({ guild_id: id, name, created_at: NOW_MS })
      .onDuplicateKeyUpdate({ name })
      .executeTakeFirstOrThrow()
    // MySQL counts an insert as 1, a change as 2, and no change, which flushes nothing, as 0.
    if (numInsertedOrUpdatedRows === 0n) await barrier(db)
    return numInsertedOrUpdatedRows === 1n ? 'created' : 'exists'
  })
}

export async function readGuild(shards: Shards, id: string): Promise<Guild> {
  const rows = await shards
    .of(id)
    .read((db) =>
      db
        .selectFrom('lasthit_guilds as g')
        .leftJoin('lasthit_guild_members as m', 'm.guild_id', 'g.guild_id')
        .select(['name', 'created_at', 'player_id', 'joined_at'])
        .where('g.guild_id', '=', id)
        .orderBy('joined_at')
        .orderBy('player_id')
        .execute(),
    )
  const [guild] = rows
  if (!guild) throw notFound(id)
  const members = rows.flatMap(({ player_id, joined_at }) =>
    player_id === null || joined_at === null
      ? []
      : [{ player: player_id, joinedAt: new Date(joined_at).toISOString() }],
  )
  return { id, name: guild.name, createdAt: new Date(guild.created_at).toISOString(), members }
}

/** Those of these IDs that are a guild's. */
export async function existingGuilds(shards: Shards, ids: readonly string[]): Promise<Set<string>> {
  const found = new Set<string>()
  const placed = ids.filter((id) => shards.find(id))
  for (const [shard, group] of shards.group(placed, (id) => id)) {
    for (const chunk of chunksOf(group, IDS_PER_READ)) {
      const rows = await shard.read((db) =>
        db.selectFrom('lasthit_guilds').select('guild_id').where('guild_id', 'in', chunk).execute(),
      )
      for (const row of rows) found.add(row.guild_id)
    }
  }
  return found
}

/** Locks the guild until the transaction ends, and returns how many members it has. */
export async function lockGuild(db: Db, id: string): Promise<number> {
  const found = await db
    .selectFrom('lasthit_guilds')
    .select('guild_id')
    .where('guild_id', '=', id)
    .forUpdate()
    .executeTakeFirst()
  if (!found) throw notFound(id)
  // A statement of its own, so that it sees the member whom the lock's last holder added.
  const { members } = await db
    .selectFrom('lasthit_guild_members')
    .select(({ fn }) => fn.countAll<number>().as('members'))
    .where('guild_id', '=', id)
    .executeTakeFirstOrThrow()
  return members
}

export function deleteGuild(shards: Shards, id: string): Promise<void> {
  return shards.of(id).transaction(async (db) => {
    if ((await lockGuild(db, id)) > 0)
      throw new LasthitError('guild_not_empty', `Guild ${JSON.stringify(id)} has members. Remove them first.`)
    await db.deleteFrom('lasthit_guilds').where('guild_id', '=', id).execute()
  })
}
