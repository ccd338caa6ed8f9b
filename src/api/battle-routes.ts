import { z } from 'zod'
import { createBattle } from '../battle/create.js'
import { battleSchema, describeBattle } from '../battle/describe.js'
import { battlePageSchema, listBattles, listQuerySchema } from '../battle/list.js'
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
      summary: 'List battles, newest first.',
      query: listQuerySchema,
      reply: battlePageSchema,
      handle: async ({ query }) => ({ body: await listBattles(shards, query) }),
    }),
  ]
}
