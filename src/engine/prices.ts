import { z } from 'zod'
import { costSchema, describeIssues, type Item, parseOrThrow } from '../protocol/values.js'
import type { BaseConfig, Rules } from '../rules/rules.js'

const MAX_REMEMBERED = 32

type Price = (action: unknown) => readonly Item[]

const costsSchema = z.strictObject({
  host: costSchema.default([]),
  join: costSchema.default([]),
  actions: z
    .record(z.string().max(128), z.union([costSchema, z.instanceof(Function)]).optional())
    .default({}),
})

export function typeOfAction(action: unknown): string {
  const type = (action as { type?: unknown } | null)?.type ?? action
  return typeof type === 'string' ? type : ''
}

/** What the rules' `costs` hook says of one battle. */
export class Prices {
  readonly host: readonly Item[]
  readonly join: readonly Item[]
  readonly #actions = new Map<string, Price>()
  /** By the action as it was sent. */
  readonly #remembered = new Map<string, readonly Item[]>()

  constructor(rules: Rules, config: BaseConfig) {
    const given = { costs: rules.costs?.(config) ?? {} }
    const { costs } = parseOrThrow(z.object({ costs: costsSchema }), given, 'bad_config')
    this.host = costs.host
    this.join = costs.join
    for (const [type, price] of Object.entries(costs.actions)) {
      if (typeof price === 'function') this.#actions.set(type, (action) => checked(type, price(action)))
      else if (price?.length) this.#actions.set(type, () => price)
    }
  }

  get isFree(): boolean {
    return this.host.length + this.join.length + this.#actions.size === 0
  }

  /** It runs no hook, and takes an action that has not been checked. */
  mayCharge(action: unknown): boolean {
    return this.#actions.has(typeOfAction(action))
  }

  /** A price follows from the action alone, and a time limit for working it out is a large part of a paid ack. */
  remembered(action: unknown, workOut: () => readonly Item[]): readonly Item[] {
    const key = JSON.stringify(action)
    const price = this.#remembered.get(key) ?? workOut()
    if (this.#remembered.size === MAX_REMEMBERED) this.#remembered.clear()
    this.#remembered.set(key, price)
    return price
  }

  /** For an action that the rules' schema has passed. It may run a hook. */
  ofAction(action: unknown): readonly Item[] {
    return this.#actions.get(typeOfAction(action))?.(action) ?? []
  }
}

function checked(type: string, price: unknown): Item[] {
  const { data, error } = costSchema.safeParse(price)
  if (error) throw new Error(`the costs hook gave a bad price for ${type}: ${describeIssues(error)}`)
  return data
}
