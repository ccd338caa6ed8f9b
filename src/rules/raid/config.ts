import { z } from 'zod'
import { MAX_PLAYERS } from '../../protocol/limits.js'
import { costSchema } from '../../protocol/values.js'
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

const MAX_PHASES = 20

const phaseSchema = z.strictObject({
  name: label,
  hpPercent: z.int().min(1).max(99),
  blast: z.int().nonnegative().default(0),
  guardPercent: z.int().min(0).max(99).default(0),
  counterPercent: percent.default(100),
})

const counterSchema = z.strictObject({
  damage: z.int().positive().default(300),
  targets: z.int().positive().max(MAX_PLAYERS).default(3),
  afterMs: spanMs.min(100).default(3000),
})

export const raidConfigSchema = z.strictObject({
  name: label.default('Boss'),
  ...combatFields,
  maxPlayers: z.int().positive().max(MAX_PLAYERS).default(100),
  skills: z
    .strictObject({
      heal: healSchema,
      buff: boostSchema,
      debuff: boostSchema,
      revive: reviveSchema,
      elixir: elixirSchema,
    })
    .partial()
    .prefault({}),
  phases: z
    .array(phaseSchema)
    .max(MAX_PHASES)
    .refine(
      (phases) =>
        phases.every(({ hpPercent }, index) => hpPercent < (phases[index - 1]?.hpPercent ?? Infinity)),
      'each hpPercent must be lower than the one before',
    )
    .prefault([]),
  counter: counterSchema.optional(),
  costs: costsSchema.extend({ debuff: costSchema.optional() }).optional(),
  rewards: z
    .strictObject({
      winner: tierSchema,
      host: tierSchema,
      top: topTierSchema,
      participation: tierSchema,
      consolation: tierSchema,
    })
    .partial()
    .prefault({}),
})
export type RaidConfig = z.output<typeof raidConfigSchema>
export type RaidConfigInput = z.input<typeof raidConfigSchema>

export const raidActionSchema = z.discriminatedUnion(
  'type',
  [z.strictObject({ type: z.enum(['attack', 'debuff']) }), supportActionSchema, elixirActionSchema],
  expecting('attack', 'debuff', 'heal', 'buff', 'revive'),
)
export type RaidAction = z.output<typeof raidActionSchema>
