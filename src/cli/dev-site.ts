import { type Context, Hono, type MiddlewareHandler } from 'hono'
import { z } from 'zod'
import { readInput } from '../api/request.js'
import type { Services } from '../api/services.js'
import { readBattle } from '../battle/battle-rows.js'
import { signTicket, ticketSchema } from '../gateway/tickets.js'
import { readInventory } from '../ledger/books.js'
import type { ServerOptions } from '../options.js'
import type { JoinTerms } from '../protocol/dev.js'
import { LasthitError } from '../protocol/errors.js'
import type { JsonObject } from '../protocol/json.js'
import { type Caller, type Route, route } from '../protocol/route.js'
import { idSchema } from '../protocol/values.js'
import { builtInRules } from '../rules/built-in.js'
import type { OpenSite } from '../server.js'

export const LOOPBACK = ['127.0.0.1', '::1', 'localhost']
const LOOPBACK_HOST = /^(127\.0\.0\.1|\[::1\]|localhost)(:\d+)?$/
const DEVELOPER: Caller = { actor: { name: 'developer', role: 'support', staff: false }, reason: null }

/**
 * What "Join the fight" needs: tickets and inventories, for no key. Undefined if other machines can reach the node,
 * or if it would not take these tickets.
 */
export function devSite(host: string, { tokenSecret, verifyTicket }: ServerOptions): OpenSite | undefined {
  if (!LOOPBACK.includes(host) || !tokenSecret || verifyTicket) return undefined
  return (services) => {
    const site = new Hono().use('/dev/*', requireOwnPage)
    for (const one of devRoutes(services, tokenSecret))
      site.post(one.path, async (context: Context) =>
        context.json((await one.handle({ ...(await readInput(context, one)), ...DEVELOPER })).body),
      )
    return site
  }
}

/** Any site that the developer visits can send requests here, or point a name of its own at 127.0.0.1. */
const requireOwnPage: MiddlewareHandler = ({ req }, next) => {
  const host = req.header('host') ?? ''
  const proxied = req.header('forwarded') ?? req.header('x-forwarded-for')
  if (!LOOPBACK_HOST.test(host) || req.header('origin') !== `http://${host}` || proxied)
    throw new LasthitError(
      'forbidden',
      'Only this node’s own page may ask, at localhost, 127.0.0.1 or [::1].',
    )
  return next()
}

function devRoutes({ shards, rules: book }: Services, tokenSecret: string): Route[] {
  const common = { method: 'POST', reply: z.unknown() } as const
  return [
    route({
      ...common,
      path: '/dev/terms',
      summary: 'Read what it takes to join a battle.',
      body: z.object({ battle: idSchema }),
      async handle({ body: { battle } }) {
        const { definition } = await readBattle(shards.of(battle), battle)
        const { action, stats = z.object({}) } = book.pinnedBy(definition)
        const body: JoinTerms = {
          builtIn: builtInRules.some((mode) => mode.action === action),
          action: jsonSchemaOf(action),
          stats: jsonSchemaOf(stats),
          seats: definition.teams.flatMap(({ id, players }) =>
            players.map((player) => ({ player, team: id })),
          ),
        }
        return { body }
      },
    }),
    route({
      ...common,
      path: '/dev/ticket',
      summary: 'Sign a ticket.',
      body: ticketSchema,
      handle: async ({ body }) => ({ body: { ticket: await signTicket(tokenSecret, body) } }),
    }),
    route({
      ...common,
      path: '/dev/inventory',
      summary: 'Read what a player holds.',
      body: z.object({ player: idSchema }),
      handle: async ({ body: { player } }) => ({
        body: { items: await readInventory(shards.of(player), player) },
      }),
    }),
  ]
}

function jsonSchemaOf(schema: z.ZodType): JsonObject {
  return z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }) as JsonObject
}
