import { z } from 'zod'
import { costSchema, type Item } from '../../protocol/values.js'
import type { Costs } from '../rules.js'

/** What can have a cost in both modes. */
export const costsSchema = z
  .strictObject({
    host: costSchema,
    join: costSchema,
    attack: costSchema,
    heal: costSchema,
    buff: costSchema,
    revive: costSchema,
    elixir: costSchema,
  })
  .partial()

/** The `costs` hook of both modes. */
export function configuredCosts({ costs }: { costs?: Partial<Record<string, Item[]>> }): Costs | undefined {
  if (!costs) return undefined
  const { host, join, ...actions } = costs
  return { host, join, actions }
}
