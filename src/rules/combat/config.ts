import { z } from 'zod'
import { MAX_DURATION_MS } from '../../protocol/limits.js'

export const spanMs = z.int().positive().max(MAX_DURATION_MS)
export const percent = z.int().nonnegative().max(10_000)
export const label = z.string().min(1).max(100)
const cooldownMs = z.int().nonnegative().max(MAX_DURATION_MS)

/** The fields that both modes have. */
export const combatFields = {
  hp: z.int().positive().default(100_000),
  durationMs: spanMs.default(600_000),
  cooldownMs: cooldownMs.default(500),
  attack: z.int().nonnegative().default(100),
  playerHp: z.int().positive().default(1000),
  variance: z.number().min(0).max(1).default(0.1),
  critChance: z.number().min(0).max(1).default(0.1),
  critMultiplier: z.number().min(1).max(100).default(2),
  knockOutMs: spanMs.default(10_000),
}

export const healSchema = z.strictObject({
  amount: z.int().positive().default(300),
  cooldownMs: cooldownMs.default(5000),
})

export const reviveSchema = z.strictObject({
  hpPercent: z.int().min(1).max(100).default(50),
  cooldownMs: cooldownMs.default(15_000),
})

export const elixirSchema = z.strictObject({ cooldownMs: cooldownMs.default(0) })

/** A buff on a player, or a debuff on the boss. */
export const boostSchema = z.strictObject({
  percent: percent.default(25),
  durationMs: spanMs.default(5000),
  cooldownMs: cooldownMs.default(10_000),
  contribution: z.int().nonnegative().default(100),
})

export interface Skills {
  readonly heal?: z.output<typeof healSchema>
  readonly revive?: z.output<typeof reviveSchema>
  readonly elixir?: z.output<typeof elixirSchema>
  readonly buff?: z.output<typeof boostSchema>
  readonly debuff?: z.output<typeof boostSchema>
}

export type CombatConfig = z.output<z.ZodObject<typeof combatFields>> & { readonly skills: Skills }

export type MoveType = 'attack' | keyof Skills

export interface MoveView {
  readonly type: MoveType
  readonly cooldownMs: number
}

/** The actions that this battle allows, so that a client can draw its buttons. */
export function viewMoves({ cooldownMs, skills }: CombatConfig): MoveView[] {
  const moves: MoveView[] = [{ type: 'attack', cooldownMs }]
  for (const type of ['heal', 'buff', 'debuff', 'revive', 'elixir'] as const) {
    const skill = skills[type]
    if (skill) moves.push({ type, cooldownMs: skill.cooldownMs })
  }
  return moves
}
