import { z } from 'zod'
import { readInventory } from '../ledger/books.js'
import { idSchema, itemSchema } from '../protocol/values.js'
import { type Route, route } from './route.js'
import type { Services } from './services.js'

export function playerRoutes({ shards }: Services): Route[] {
  return [
    route({
      method: 'GET',
      path: '/v1/players/:id/inventory',
      summary: 'Read what a player holds.',
      params: z.object({ id: idSchema }),
      reply: z.object({ items: z.array(itemSchema) }),
      handle: async ({ params: { id } }) => ({ body: { items: await readInventory(shards.of(id), id) } }),
    }),
  ]
}
