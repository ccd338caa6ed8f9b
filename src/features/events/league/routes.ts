import { z } from 'zod'
import { type Route, route } from '../../../protocol/route.js'
import { idSchema } from '../../../protocol/values.js'
import type { Shards } from '../../../store/mysql/shards.js'
import { writeCsv } from '../../spreadsheets/write.js'
import type { EventBoards } from '../boards/event-boards.js'
import { eventParams, pageQuerySchema } from '../boards/routes.js'
import { readEvent } from '../event-rows.js'
import { describeRound, roundSchema } from './describe-round.js'
import { leagueOf, setEntered } from './entrants.js'
import { type Standing, tableRowSchema } from './table.js'

const CSV_COLUMNS = ['rank', 'guild', 'wins', 'draws', 'losses', 'byes', 'points', 'rating', 'score'] as const

export function leagueRoutes({ shards, rankings }: { shards: Shards; rankings: EventBoards }): Route[] {
  const readTable = async (id: string): Promise<{ final: boolean; table: Standing[] }> => {
    const event = await readEvent(shards, id)
    leagueOf(event)
    return { final: event.status !== 'open', table: await rankings.table(event) }
  }
  const entryRoute = (method: 'PUT' | 'DELETE', summary: string): Route =>
    route({
      method,
      path: '/v1/events/:event/guilds/:guild',
      summary,
      params: eventParams.extend({ guild: idSchema }),
      reply: z.object({ event: idSchema, guild: idSchema, changed: z.boolean() }),
      handle: async ({ params: { event, guild } }) => ({
        body: { event, guild, changed: await setEntered(shards, event, guild, method === 'PUT') },
      }),
    })
  return [
    entryRoute('PUT', 'Enter a guild in a league, from the next round that is paired.'),
    entryRoute('DELETE', 'Withdraw a guild from the rounds that are not paired yet. It keeps its points.'),
    route({
      method: 'GET',
      path: '/v1/events/:event/rounds/:round',
      summary: 'Read a round’s pairings and results.',
      params: eventParams.extend({ round: z.coerce.number().int().min(1).max(1_000_000_000) }),
      reply: roundSchema,
      handle: async ({ params: { event, round } }) => ({
        body: await describeRound(shards.of(event), await readEvent(shards, event), round),
      }),
    }),
    route({
      method: 'GET',
      path: '/v1/events/:event/table',
      summary: 'Read a page of a league’s table, which ranks its guild rewards.',
      params: eventParams,
      query: pageQuerySchema,
      reply: z.object({ size: z.int(), final: z.boolean(), table: z.array(tableRowSchema) }),
      async handle({ params, query: { offset, limit } }) {
        const { final, table } = await readTable(params.event)
        const page = table.slice(offset, offset + limit).map(({ opponents: _, ...row }) => row)
        return { body: { size: table.length, final, table: page } }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/events/:event/table.csv',
      summary: 'Export a league’s table.',
      params: eventParams,
      reply: 'text/csv',
      async handle({ params }) {
        const { table } = await readTable(params.event)
        return { body: [writeCsv([CSV_COLUMNS, ...table.map((row) => CSV_COLUMNS.map((key) => row[key]))])] }
      },
    }),
  ]
}
