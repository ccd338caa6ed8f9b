import pLimit from 'p-limit'
import { z } from 'zod'
import { explainPlayer, explainQuerySchema, explanationSchema } from '../ops/explain/explain.js'
import { replayBattle, replaySchema } from '../ops/explain/replay.js'
import { LasthitError } from '../protocol/errors.js'
import { idSchema } from '../protocol/values.js'
import { type Route, route } from '../protocol/route.js'
import type { Services } from './services.js'

const CONCURRENCY = 2
const MAX_WAITING = 32

export function supportRoutes({ shards, rules }: Services): Route[] {
  const params = z.object({ id: idSchema })
  // These fold whole logs, on a node that has live battles to serve.
  const limit = pLimit(CONCURRENCY)
  const inTurn = async <T>(work: () => Promise<T>): Promise<{ body: T }> => {
    if (limit.pendingCount >= MAX_WAITING)
      throw new LasthitError('rate_limited', 'Too many explanations and replays are waiting on this node.')
    return { body: await limit(work) }
  }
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
  ]
}
