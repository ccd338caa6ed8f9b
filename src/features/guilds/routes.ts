import { z } from 'zod'
import { type Route, route } from '../../protocol/route.js'
import { idSchema } from '../../protocol/values.js'
import type { Shards } from '../../store/mysql/shards.js'
import { deleteGuild, guildSchema, putGuild, readGuild } from './guilds.js'
import { guildPageSchema, guildQuerySchema, listGuilds } from './list.js'
import { MAX_MEMBERS, Membership } from './membership.js'

const nameSchema = z
  .string()
  .min(1)
  .max(100)
  .refine((name) => name.isWellFormed(), 'must be valid Unicode')

export function guildRoutes({ shards }: { shards: Shards }): Route[] {
  const membership = new Membership(shards)
  const params = z.object({ id: idSchema })
  const memberParams = z.object({ id: idSchema, player: idSchema })
  const memberSchema = z.object({ guild: idSchema, player: idSchema, changed: z.boolean() })
  return [
    route({
      method: 'GET',
      path: '/v1/guilds',
      summary: 'List guilds by their IDs.',
      query: guildQuerySchema,
      reply: guildPageSchema,
      handle: async ({ query }) => ({ body: await listGuilds(shards, query) }),
    }),
    route({
      method: 'PUT',
      path: '/v1/guilds/:id',
      summary: 'Create a guild, or set its name.',
      params,
      body: z.strictObject({ name: nameSchema.nullish() }),
      reply: guildSchema,
      statuses: { 201: 'Created', 200: 'It existed, and now has this name' },
      async handle({ params: { id }, body }) {
        const result = await putGuild(shards, id, body.name ?? null)
        return { status: result === 'created' ? 201 : 200, body: await readGuild(shards, id) }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/guilds/:id',
      summary: 'Read a guild and its members.',
      params,
      reply: guildSchema,
      handle: async ({ params: { id } }) => ({ body: await readGuild(shards, id) }),
    }),
    route({
      method: 'DELETE',
      path: '/v1/guilds/:id',
      summary: 'Delete a guild that has no members.',
      params,
      reply: z.object({ id: idSchema }),
      async handle({ params: { id } }) {
        await deleteGuild(shards, id)
        return { body: { id } }
      },
    }),
    route({
      method: 'PUT',
      path: '/v1/guilds/:id/members/:player',
      summary: `Add a player to a guild. A guild holds ${MAX_MEMBERS}, and a player is in one at most.`,
      params: memberParams,
      reply: memberSchema,
      statuses: { 201: 'Joined', 200: 'A member already' },
      async handle({ params: { id, player } }) {
        const changed = await membership.join(id, player)
        return { status: changed ? 201 : 200, body: { guild: id, player, changed } }
      },
    }),
    route({
      method: 'DELETE',
      path: '/v1/guilds/:id/members/:player',
      summary: 'Take a player out of a guild. It is harmless if they are not in it.',
      params: memberParams,
      reply: memberSchema,
      handle: async ({ params: { id, player } }) => ({
        body: { guild: id, player, changed: await membership.leave(id, player) },
      }),
    }),
    route({
      method: 'GET',
      path: '/v1/players/:id/guild',
      summary: 'Read which guild a player is in.',
      params,
      reply: z.object({ guild: idSchema.nullable() }),
      handle: async ({ params: { id } }) => ({ body: { guild: await membership.guildOf(id) } }),
    }),
  ]
}
