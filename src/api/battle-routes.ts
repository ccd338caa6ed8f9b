import { z } from 'zod'
import { createBattle } from '../battle/create.js'
import { battleSchema, describeBattle } from '../battle/describe.js'
import { listBattles, listBattlesOf, listQuerySchema } from '../battle/finding/list.js'
import { battlePageSchema, pageQuerySchema } from '../battle/finding/page.js'
import { setTags } from '../battle/finding/tags.js'
import { tagsSchema } from '../engine/definition.js'
import { creationSchema, resolveRequest } from '../features/catalog/request.js'
import { freezeRosters, guildIdsSchema } from '../features/guilds/rosters.js'
import { type Route, route } from '../protocol/route.js'
import { idSchema } from '../protocol/values.js'
import type { Services } from './services.js'

export function battleRoutes(services: Services): Route[] {
  const { shards, battles, revisions, events } = services
  const params = z.object({ id: idSchema })
  return [
    route({
      method: 'PUT',
      path: '/v1/battles/:id',
      summary: 'Create a battle. The same body again is harmless; another body is a conflict.',
      params,
      body: creationSchema.safeExtend({ guilds: guildIdsSchema }),
      reply: battleSchema,
      statuses: { 201: 'Created', 200: 'It exists, and was created with this body' },
      async handle({ params: { id }, body }) {
        const result = await createBattle(services, id, body, async () => {
          services.load.checkRoomForBattle()
          if (body.event !== undefined) await events.checkOpen(body.event)
          return resolveRequest(revisions, await freezeRosters(shards, body))
        })
        return { status: result === 'created' ? 201 : 200, body: await describeBattle(shards, battles, id) }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/battles/:id',
      summary: 'Read a battle, with every action that has been acknowledged.',
      params,
      reply: battleSchema,
      handle: async ({ params: { id } }) => ({ body: await describeBattle(shards, battles, id) }),
    }),
    route({
      method: 'GET',
      path: '/v1/battles',
      summary: 'List battles, newest first or by HP left.',
      query: listQuerySchema,
      reply: battlePageSchema,
      handle: async ({ query }) => ({ body: await listBattles(shards, query) }),
    }),
    route({
      method: 'PUT',
      path: '/v1/battles/:id/tags',
      summary: 'Replace the tags of a battle that has not ended.',
      params,
      body: z.strictObject({ tags: tagsSchema }),
      reply: z.object({ tags: z.array(z.string()) }),
      logDetails: ({ body }) => body,
      async handle({ params: { id }, body }) {
        await setTags(shards.of(id), id, body.tags)
        return { body }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/players/:id/battles',
      summary: 'List the battles that a player hosts, is on a roster of or has joined, newest first.',
      params,
      query: pageQuerySchema,
      reply: battlePageSchema,
      handle: async ({ params: { id }, query }) => ({ body: await listBattlesOf(shards, id, query) }),
    }),
  ]
}
