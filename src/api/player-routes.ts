import { z } from 'zod'
import { readInventory } from '../ledger/books.js'
import { ledgerPageSchema, ledgerQuerySchema, readLedger } from '../ledger/entries.js'
import { type Route, route } from '../protocol/route.js'
import { idSchema, itemSchema } from '../protocol/values.js'
import type { Services } from './services.js'

export function playerRoutes({ shards, externalItems }: Services): Route[] {
  const params = z.object({ id: idSchema })
  return [
    route({
      method: 'GET',
      path: '/v1/players/:id/inventory',
      summary: 'Read what a player holds.',
      params,
      reply: z.object({ items: z.array(itemSchema) }),
      handle: async ({ params: { id } }) => {
        const items = await readInventory(shards.of(id), id)
        return { body: { items: items.filter(({ item }) => !externalItems?.includes(item)) } }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/players/:id/ledger',
      summary: 'Read a page of a player’s ledger.',
      params,
      query: ledgerQuerySchema,
      reply: ledgerPageSchema,
      handle: async ({ params: { id }, query }) => ({ body: await readLedger(shards.of(id), id, query) }),
    }),
  ]
}
