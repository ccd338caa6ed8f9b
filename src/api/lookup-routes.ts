import { z } from 'zod'
import { overviewSchema, readOverview } from '../ops/lookup/overview.js'
import { findPlayer, playerSchema } from '../ops/lookup/player.js'
import { eventListSchema, foundSchema, listEvents, searchAll } from '../ops/lookup/search.js'
import { UnreachableShards } from '../ops/unreachable-shards.js'
import { MAX_SEARCH_CHARS } from '../protocol/lobby.js'
import { type Route, route } from '../protocol/route.js'
import { idSchema } from '../protocol/values.js'
import type { Services } from './services.js'

/** How staff find what they are asked about. */
export function lookupRoutes(services: Services): Route[] {
  const { shards } = services
  const params = z.object({ id: idSchema })
  const text = z.string().min(1).max(MAX_SEARCH_CHARS)
  return [
    route({
      method: 'GET',
      path: '/v1/search',
      summary: 'Find battles and players by a whole ID, or in open and recent battles by a part of a name.',
      query: z.strictObject({ text }),
      reply: foundSchema,
      handle: async ({ query }) => ({ body: await searchAll(shards, query.text) }),
    }),
    route({
      method: 'GET',
      path: '/v1/events',
      summary: 'List the defined events.',
      query: z.strictObject({ text: text.optional().describe('A part of the ID, in any case.') }),
      reply: eventListSchema,
      handle: async ({ query }) => ({ body: await listEvents(shards, query.text ?? '') }),
    }),
    route({
      method: 'GET',
      path: '/v1/players/:id',
      summary: 'Read the name that a player last played under.',
      params,
      reply: playerSchema,
      handle: async ({ params: { id } }) => ({
        body: (await findPlayer(shards, new UnreachableShards(), id)) ?? { id, name: null },
      }),
    }),
    route({
      method: 'GET',
      path: '/v1/battles/:id/overview',
      summary: 'Read who is in a battle, what they have paid, and why it is paused or parked.',
      params,
      reply: overviewSchema,
      handle: async ({ params: { id } }) => ({ body: await readOverview(services, id) }),
    }),
  ]
}
