import { z } from 'zod'
import { LasthitError } from '../../protocol/errors.js'
import { type Route, route } from '../../protocol/route.js'
import { idSchema } from '../../protocol/values.js'
import { type Rankings, rankingSchema } from './rankings.js'
import { BOARD_KINDS } from './totals.js'

export function rankingRoutes({ rankings }: { rankings: Rankings }): Route[] {
  const params = z.object({ event: idSchema })
  return BOARD_KINDS.flatMap((kind) => [
    route({
      method: 'GET',
      path: `/v1/events/:event/rankings/${kind}`,
      summary: `Read the ${kind} with the highest totals in an event.`,
      params,
      query: z.strictObject({ limit: z.coerce.number().int().min(1).max(1000).default(100) }),
      reply: rankingSchema,
      handle: async ({ params, query }) => ({ body: await rankings.top(params.event, kind, query.limit) }),
    }),
    route({
      method: 'GET',
      path: `/v1/events/:event/rankings/${kind}/:id`,
      summary: `Read the rank of one of an event’s ${kind}, and the ranks around it.`,
      params: params.extend({ id: idSchema }),
      query: z.strictObject({
        around: z.coerce.number().int().min(0).max(100).default(5).describe('How many ranks on each side.'),
      }),
      reply: rankingSchema.extend({ rank: z.int(), total: z.int() }),
      async handle({ params: { event, id }, query }) {
        const ranking = await rankings.around(event, kind, id, query.around)
        const own = ranking.ranks.find((row) => row.id === id)
        if (!own) throw new LasthitError('rank_not_found', `${id} has not scored in the event ${event}.`)
        return { body: { rank: own.rank, total: own.total, ...ranking } }
      },
    }),
  ])
}
