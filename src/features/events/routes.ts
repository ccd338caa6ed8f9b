import { z } from 'zod'
import { type Route, route } from '../../protocol/route.js'
import type { EventBoards } from './boards/event-boards.js'
import { boardRoutes, eventParams as params } from './boards/routes.js'
import { defineEvent } from './define.js'
import { definitionSchema } from './definition.js'
import { describeEvent, eventViewSchema } from './describe.js'
import {
  applyRuling,
  disqualificationSchema,
  listDisqualifications,
  rulingSchema,
} from './disqualifications.js'
import { leagueRoutes } from './league/routes.js'
import type { EventParts } from './parts.js'

export function eventRoutes(parts: EventParts & { rankings: EventBoards }): Route[] {
  const { shards } = parts
  const rulingRoute = (action: 'disqualify' | 'restore', summary: string): Route =>
    route({
      method: 'POST',
      path: `/v1/events/:event/${action}`,
      summary,
      params,
      body: rulingSchema,
      reply: z.object({ changed: z.boolean() }),
      logDetails: ({ body: { player, guild, battle } }) => ({ player, guild, battle }),
      handle: async ({ params, body }) => ({
        body: { changed: await applyRuling(parts, params.event, action, body) },
      }),
    })
  return [
    route({
      method: 'PUT',
      path: '/v1/events/:event',
      summary: 'Define an event, or change it until it begins to pay. The same definition again is harmless.',
      params,
      body: definitionSchema.extend({
        revision: z.int().positive().optional().describe('For a change: the revision that it was made from.'),
      }),
      reply: eventViewSchema,
      statuses: { 201: 'Created', 200: 'It existed, and has this definition' },
      logDetails: ({ body: { revision, closesAt, rewards } }) => ({ revision, closesAt, rewards }),
      async handle({ params: { event }, body: { revision, ...definition } }) {
        const result = await defineEvent(parts, event, definition, revision)
        return { status: result === 'created' ? 201 : 200, body: await describeEvent(shards, event) }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/events/:event',
      summary: 'Read an event’s definition, and how far it has come.',
      params,
      reply: eventViewSchema,
      handle: async ({ params }) => ({ body: await describeEvent(shards, params.event) }),
    }),
    rulingRoute('disqualify', 'Take a player, a guild or a battle out of an event’s ranks.'),
    rulingRoute('restore', 'Lift a disqualification.'),
    route({
      method: 'GET',
      path: '/v1/events/:event/disqualifications',
      summary: 'List an event’s disqualifications, with those that were lifted.',
      params,
      reply: z.object({ disqualifications: z.array(disqualificationSchema) }),
      handle: async ({ params }) => ({
        body: { disqualifications: await listDisqualifications(shards, params.event) },
      }),
    }),
    ...boardRoutes(parts),
    ...leagueRoutes(parts),
  ]
}
