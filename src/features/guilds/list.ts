import { sql } from 'kysely'
import { z } from 'zod'
import { idSchema } from '../../protocol/values.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { guildSchema } from './guilds.js'

export const guildQuerySchema = z.strictObject({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: idSchema.optional().describe('The page begins after this ID.'),
})

export const guildPageSchema = z.object({
  guilds: z.array(guildSchema.omit({ members: true }).extend({ memberCount: z.int() })),
  next: z.string().nullable().describe('The cursor of the next page.'),
})
type GuildPage = z.infer<typeof guildPageSchema>

/** In the order of their IDs' bytes. */
export async function listGuilds(
  shards: Shards,
  { limit, cursor = '' }: z.infer<typeof guildQuerySchema>,
): Promise<GuildPage> {
  const memberCount = sql<number>`(SELECT COUNT(*) FROM lasthit_guild_members AS m WHERE m.guild_id = g.guild_id)`
  const read = async (shard: Shard): Promise<GuildPage['guilds']> => {
    const rows = await shard.read((db) =>
      db
        .selectFrom('lasthit_guilds as g')
        .select(['guild_id as id', 'name', 'created_at as createdAt', memberCount.as('memberCount')])
        .where('guild_id', '>', cursor)
        .orderBy('guild_id')
        .limit(limit + 1)
        .execute(),
    )
    return rows.map((row) => ({ ...row, createdAt: new Date(row.createdAt).toISOString() }))
  }
  const all = (await Promise.all(shards.all.map(read)))
    .flat()
    .sort((a, b) => Buffer.compare(Buffer.from(a.id), Buffer.from(b.id)))
  const guilds = all.slice(0, limit)
  return { guilds, next: all.length > limit ? (guilds.at(-1)?.id ?? null) : null }
}
