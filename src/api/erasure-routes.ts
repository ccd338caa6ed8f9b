import { z } from 'zod'
import { erasePlayer } from '../ops/erasure/erase-player.js'
import { reportErasure } from '../ops/erasure/report.js'
import { erasureSchema } from '../ops/erasure/report-schema.js'
import { MAX_REASON_CHARS } from '../protocol/roles.js'
import { type Route, route } from '../protocol/route.js'
import { idSchema } from '../protocol/values.js'
import type { Services } from './services.js'

export function erasureRoutes(services: Services): Route[] {
  const { shards, log } = services
  const shared = { path: '/v1/players/:id/erasure', params: z.object({ id: idSchema }), reply: erasureSchema }
  return [
    route({
      ...shared,
      method: 'GET',
      summary: 'Read what erasing a player would do, or how far it has come.',
      handle: async ({ params: { id } }) => ({ body: await reportErasure(shards, id) }),
    }),
    route({
      ...shared,
      method: 'POST',
      summary: 'Erase a player’s name and stats for good. It is safe to repeat.',
      role: 'admin',
      body: z.strictObject({
        reason: z
          .string()
          .min(1)
          .max(MAX_REASON_CHARS)
          .describe('The staff log keeps it, so leave the name out.'),
      }),
      async handle({ params: { id } }) {
        await erasePlayer(services, id)
        log.info({ player: id }, 'player erased')
        return { body: await reportErasure(shards, id) }
      },
    }),
  ]
}
