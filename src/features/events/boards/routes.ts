import { z } from 'zod'
import { LasthitError } from '../../../protocol/errors.js'
import { type Route, route } from '../../../protocol/route.js'
import { idSchema } from '../../../protocol/values.js'
import { rankingSchema } from '../../rankings/rankings.js'
import type { BoardKind } from '../../rankings/tables.js'
import { BOARD_KINDS } from '../../rankings/totals.js'
import { BOM, csvLine } from '../../spreadsheets/write.js'
import type { EventBoards } from './event-boards.js'

const MAX_PAGE = 1000

export const eventParams = z.object({ event: idSchema })

export const pageQuerySchema = z.strictObject({
  limit: z.coerce.number().int().min(1).max(MAX_PAGE).default(100),
  offset: z.coerce.number().int().min(0).max(1_000_000_000).default(0).describe('How many ranks to skip.'),
})

export function boardRoutes({ rankings }: { rankings: EventBoards }): Route[] {
  return BOARD_KINDS.flatMap((kind) => [
    route({
      method: 'GET',
      path: `/v1/events/:event/rankings/${kind}`,
      summary: `Read the ${kind} with the highest totals in an event, or any page below them.`,
      params: eventParams,
      query: pageQuerySchema,
      reply: rankingSchema,
      handle: async ({ params, query }) => ({
        body: await rankings.top(params.event, kind, query.limit, query.offset),
      }),
    }),
    route({
      method: 'GET',
      path: `/v1/events/:event/rankings/${kind}.csv`,
      summary: `Export the ranks of all of an event’s ${kind}.`,
      params: eventParams,
      reply: 'text/csv',
      handle: async ({ params }) => ({ body: await exportBoard(rankings, params.event, kind) }),
    }),
    route({
      method: 'GET',
      path: `/v1/events/:event/rankings/${kind}/:id`,
      summary: `Read the rank of one of an event’s ${kind}, and the ranks around it.`,
      params: eventParams.extend({ id: idSchema }),
      query: z.strictObject({
        around: z.coerce.number().int().min(0).max(100).default(5).describe('How many ranks on each side.'),
      }),
      reply: rankingSchema.extend({ rank: z.int(), total: z.int() }),
      async handle({ params: { event, id }, query }) {
        const ranking = await rankings.around(event, kind, id, query.around)
        const own = ranking.ranks.find((row) => row.id === id)
        if (!own) throw new LasthitError('rank_not_found', `${id} has no rank in the event ${event}.`)
        return { body: { rank: own.rank, total: own.total, ...ranking } }
      },
    }),
  ])
}

/** The first page is read at once, so that an outage gets its status. The rest are read as the caller takes them. */
async function exportBoard(
  rankings: EventBoards,
  event: string,
  kind: BoardKind,
): Promise<AsyncIterable<string>> {
  let { ranks } = await rankings.top(event, kind, MAX_PAGE)
  async function* pages(): AsyncGenerator<string> {
    yield BOM + csvLine(['rank', 'id', 'total', 'reachedAt'])
    for (let offset = MAX_PAGE; ranks.length > 0; offset += MAX_PAGE) {
      yield ranks.map(({ rank, id, total, reachedAt }) => csvLine([rank, id, total, reachedAt])).join('')
      ranks = (await rankings.top(event, kind, MAX_PAGE, offset)).ranks
    }
  }
  return pages()
}
