import { z } from 'zod'
import { backlogSchema, reportBacklog } from '../ops/backlog/report.js'
import { explainPlayer, explainQuerySchema, explanationSchema } from '../ops/explain/explain.js'
import { replayBattle, replaySchema } from '../ops/explain/replay.js'
import { reportHealth } from '../ops/health.js'
import { healthSchema } from '../protocol/health.js'
import { type Route, route } from '../protocol/route.js'
import { idSchema } from '../protocol/values.js'
import { takingTurns } from '../runtime/turns.js'
import type { Services } from './services.js'

export function supportRoutes(services: Services): Route[] {
  const { shards, rules, queue } = services
  const params = z.object({ id: idSchema })
  // These fold whole logs, on a node that has live battles to serve.
  const takeTurn = takingTurns('explanations and replays', { atOnce: 2, waiting: 32 })
  const inTurn = async <T>(work: () => Promise<T>): Promise<{ body: T }> => ({ body: await takeTurn(work) })
  return [
    route({
      method: 'GET',
      path: '/v1/players/:id/explain',
      summary: 'Say what a player got from each of their battles around a time, and why.',
      params,
      query: explainQuerySchema,
      reply: explanationSchema,
      handle: ({ params: { id }, query }) => inTurn(() => explainPlayer(shards, rules, id, query)),
    }),
    route({
      method: 'GET',
      path: '/v1/battles/:id/replay',
      summary: 'Fold a battle’s log again, compare it with the outcome, and list the operators’ orders.',
      params,
      reply: replaySchema,
      handle: ({ params: { id } }) => inTurn(() => replayBattle(shards, rules, id)),
    }),
    route({
      method: 'GET',
      path: '/v1/jobs',
      summary: 'Count the work that is due and not done, by kind, with its oldest job and its last error.',
      reply: backlogSchema,
      handle: async () => ({ body: await reportBacklog(shards, queue.kinds) }),
    }),
    route({
      method: 'GET',
      path: '/v1/health',
      summary: 'Read the state of the nodes, the shards and Redis, and count the parked battles.',
      reply: healthSchema,
      handle: async () => ({ body: await reportHealth(services) }),
    }),
  ]
}
