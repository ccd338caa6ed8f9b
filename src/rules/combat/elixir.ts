import { z } from 'zod'
import { type BattleFacts, type Refusal, refuse } from '../rules.js'
import type { CombatConfig } from './config.js'
import { type Field, type Fighter, raise, spend } from './field.js'
import { noSuchSkill } from './support.js'

export const elixirActionSchema = z.strictObject({ type: z.literal('elixir') })

export type ElixirResult = { readonly restored: number; readonly readyAtMs: number }

/** Brings its user back from a knock-out at once, with full HP. It earns no contribution. */
export function drinkElixir(
  field: Field,
  user: Fighter,
  { config, nowMs }: BattleFacts<CombatConfig>,
): ElixirResult | Refusal {
  const skill = config.skills.elixir
  if (!skill) return noSuchSkill('elixir')
  if (user.hp > 0) return refuse('bad_target', 'An elixir is for a player who is knocked out.')
  if (nowMs < (user.readyAtMs.elixir ?? 0)) return refuse('cooldown')
  raise(field, user, user.stats.hp)
  return { restored: user.hp, readyAtMs: spend(field, user, 'elixir', nowMs + skill.cooldownMs, 0) }
}
