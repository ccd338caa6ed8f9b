import { z } from 'zod'
import { type Route, route } from '../../protocol/route.js'
import type { Shards } from '../../store/mysql/shards.js'
import { bossSchema } from './bosses.js'
import { Revisions } from './revisions.js'

export function catalogRoutes({ shards }: { shards: Shards }): Route[] {
  const revisions = new Revisions(shards)
  return [
    route({
      method: 'GET',
      path: '/v1/catalog',
      summary: 'Read the bosses that a battle can be created from.',
      reply: z.object({
        revision: z.int().describe('0 until one is published.'),
        bosses: z.array(bossSchema),
      }),
      async handle() {
        const { revision, bosses } = await revisions.current()
        return { body: { revision, bosses: [...bosses] } }
      },
    }),
  ]
}
