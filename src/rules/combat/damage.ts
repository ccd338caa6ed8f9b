import { z } from 'zod'
import type { BattleFacts, Dice, Player } from '../rules.js'
import type { CombatConfig } from './config.js'

// Other keys are dropped, not refused: one ticket may carry the stats of several modes.
const ticketStatsSchema = z.object({
  attack: z.int().nonnegative().optional(),
  hp: z.int().positive().optional(),
})
export type TicketStats = z.output<typeof ticketStatsSchema>

/** A ticket's stats, with the config's `attack` and `playerHp` where it has none. */
export interface FighterStats {
  readonly attack: number
  readonly hp: number
}

export interface Strike<Stats = unknown, Config = CombatConfig> {
  readonly player: Player
  readonly stats: FighterStats & Stats
  /** The stats of the player who is struck; null for a boss or a crystal. */
  readonly defender: (FighterStats & Stats) | null
  readonly battle: BattleFacts<Config> & Dice
}

export interface Roll {
  readonly damage: number
  readonly critical: boolean
}

/** The damage of one attack. The mode then applies buffs, combo and shield, and rounds to a whole number. */
export type DamageFormula<Stats = unknown, Config = CombatConfig> = (
  strike: Strike<Stats, Config>,
) => number | Roll

/** What a studio may change in a built-in mode. */
export interface ModeOptions<Stats, Config> {
  readonly name: string
  readonly version: number
  /** The ticket's stats that `damage` reads, beside `attack` and `hp`. */
  readonly stats?: z.ZodType<Stats>
  readonly damage?: DamageFormula<Stats, Config>
}

export function statsSchemaOf<Stats>(own: z.ZodType<Stats> | undefined): z.ZodType<TicketStats & Stats> {
  return (own ? ticketStatsSchema.and(own) : ticketStatsSchema) as z.ZodType<TicketStats & Stats>
}

export function standardDamage({ stats, battle }: Strike): Roll {
  const { variance, critChance, critMultiplier } = battle.config
  const spread = 1 + variance * (2 * battle.random() - 1)
  const critical = battle.random() < critChance
  return { damage: stats.attack * spread * (critical ? critMultiplier : 1), critical }
}

/** Makes a formula's answer the whole damage that is applied: at least 1 unless it missed, and no overkill. */
export function settle(roll: number | Roll, bonusPercent: number, guardPercent: number, hp: number): Roll {
  const base = typeof roll === 'number' ? roll : roll.damage
  if (!Number.isFinite(base) || base < 0) {
    throw new Error(`the damage formula gave ${base}, not a finite number of 0 or more`)
  }
  const scaled = Math.round(base * (((100 + bonusPercent) * (100 - guardPercent)) / 10_000))
  return {
    damage: Math.min(hp, Math.max(scaled, base > 0 ? 1 : 0)),
    critical: typeof roll !== 'number' && roll.critical,
  }
}
