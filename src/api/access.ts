import type { Context } from 'hono'
import { KeyHolders } from '../ops/staff/key-holders.js'
import { reasonIn } from '../ops/staff/reason.js'
import { type Attempt, StaffLog } from '../ops/staff/staff-log.js'
import { staffShardOf } from '../ops/staff/tables.js'
import { LasthitError } from '../protocol/errors.js'
import { hasRole, REASON_HEADER } from '../protocol/roles.js'
import { isChange, leastRoleOf, type Route } from '../protocol/route.js'
import type { Actor } from '../protocol/staff.js'
import { readInput } from './request.js'
import type { Services } from './services.js'

/** Stands between every request to the API and its handler: the key, the role, the reason and the staff log. */
export class Access {
  readonly #holders: KeyHolders
  readonly #log: StaffLog

  constructor(services: Services) {
    const shard = staffShardOf(services.shards)
    this.#holders = new KeyHolders(shard, services.settings)
    this.#log = new StaffLog(shard, services)
  }

  /** Throws unless the key may call the route. Without a route, any valid key will do. It reads no body. */
  async admit(context: Context, route?: Route): Promise<Actor> {
    const key = /^Bearer +(.+)$/i.exec(context.req.header('authorization') ?? '')?.[1] ?? ''
    const holder = await this.#holders.find(key)
    if (!holder || holder.revoked) {
      const why = holder ? 'This key has been revoked.' : 'Send the API key as Authorization: Bearer <key>.'
      const error = new LasthitError('unauthorized', why)
      if (route) await this.#log.stranger(attemptOf(context, route, holder?.actor), error)
      throw error
    }
    const { actor } = holder
    if (route && !hasRole(actor.role, leastRoleOf(route))) {
      const why = `This needs the role ${leastRoleOf(route)}, and the key has ${actor.role}.`
      const error = new LasthitError('forbidden', why)
      await this.#log.refusal(attemptOf(context, route, actor), error)
      throw error
    }
    return actor
  }

  /** The backend's changes are too many to log, save those that need `admin`. */
  async call(context: Context, route: Route, actor: Actor): ReturnType<Route['handle']> {
    const header = context.req.header(REASON_HEADER)
    if (!isChange(route) || !(actor.staff || leastRoleOf(route) === 'admin')) {
      const input = await readInput(context, route)
      return route.handle({ ...input, actor, reason: reasonIn(header, input.body) })
    }

    const attempt = attemptOf(context, route, actor)
    const read = async (): Promise<Parameters<Route['handle']>[0]> => {
      const input = await readInput(context, route)
      const reason = reasonIn(header, input.body)
      if (reason === null && actor.staff)
        throw new LasthitError('reason_required', 'Say why, in the header Lasthit-Reason.')
      return { ...input, actor, reason }
    }
    const input = await read().catch(async (error) => {
      await this.#log.refusal(attempt, error)
      throw error
    })
    const described = { ...attempt, reason: input.reason, details: route.logDetails?.(input) }
    return this.#log.around(described, () => route.handle(input))
  }
}

/** Nothing that an unknown caller wrote is kept. */
function attemptOf({ req }: Context, { method, path }: Route, actor: Actor | undefined): Attempt {
  const filled = actor ? path.replace(/:(\w+)/g, (_, name) => req.param(name) ?? '') : path
  return { actor, action: `${method} ${path}`, path: filled }
}
