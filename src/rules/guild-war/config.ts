import { z } from 'zod'
import {
  boostSchema,
  combatFields,
  elixirSchema,
  healSchema,
  label,
  percent,
  reviveSchema,
  spanMs,
} from '../combat/config.js'
import { costsSchema } from '../combat/costs.js'
import { elixirActionSchema } from '../combat/elixir.js'
import { expecting, supportActionSchema } from '../combat/support.js'
import { tierSchema, topTierSchema } from '../rewards.js'

export const guildWarConfigSchema = z.strictObject({
  name: label.default('Guild war'),
  ...combatFields,
  durationMs: spanMs.default(1_200_000),
  cooldownMs: combatFields.cooldownMs.unwrap().default(250),
  shieldPercent: z.int().min(0).max(99).default(75),
  combo: z
    .strictObject({
      percent: percent.default(2),
      max: z.int().nonnegative().max(1000).default(25),
      windowMs: spanMs.min(100).default(3000),
    })
    .prefault({}),
  skills: z
    .strictObject({
      heal: healSchema.prefault({}),
      buff: boostSchema.prefault({}),
      revive: reviveSchema.prefault({}),
      elixir: elixirSchema.optional(),
    })
    .prefault({}),
  costs: costsSchema.optional(),
  rewards: z
    .strictObject({
      winner: tierSchema,
      victory: tierSchema,
      defeat: tierSchema,
      draw: tierSchema,
      top: topTierSchema,
      participation: tierSchema,
    })
    .partial()
    .prefault({}),
})
export type GuildWarConfig = z.output<typeof guildWarConfigSchema>
export type GuildWarConfigInput = z.input<typeof guildWarConfigSchema>

export const guildWarActionSchema = z.discriminatedUnion(
  'type',
  [
    z.strictObject({ type: z.literal('attack'), target: z.string().optional() }),
    supportActionSchema,
    elixirActionSchema,
  ],
  expecting('attack', 'heal', 'buff', 'revive'),
)
export type GuildWarAction = z.output<typeof guildWarActionSchema>
