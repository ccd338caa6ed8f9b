import type { Field, Fighter } from '../combat/field.js'
import type { Battle, Team } from '../rules.js'
import type { GuildWarConfig } from './config.js'

export interface Guild {
  readonly id: string
  readonly side: number
  readonly size: number
  /** The crystal's. */
  hp: number
  score: number
  combo: number
  /** Whose action last carried the combo on, and until when another member's can follow it. */
  comboSeat: number
  comboUntilMs: number
}

export function newGuild({ id, players }: Team, side: number, hp: number): Guild {
  return { id, side, size: players.length, hp, score: 0, combo: 0, comboSeat: -1, comboUntilMs: 0 }
}

export function guildAt(guilds: readonly Guild[], side: number): Guild {
  const guild = guilds[side]
  if (!guild) throw new Error(`side ${side} has no guild`)
  return guild
}

/** How much of a blow to the crystal is stopped. Each member on the roster holds an equal share. */
export function shieldPercent({ side, size }: Guild, { standing }: Field, config: GuildWarConfig): number {
  return (config.shieldPercent * (standing[side] ?? 0)) / size
}

/** Counts a member's action toward the combo. Acting twice in a row neither grows it nor keeps it alive. */
export function chain(guild: Guild, { seat }: Fighter, battle: Battle<GuildWarConfig>): void {
  const { max, windowMs } = battle.config.combo
  const inTime = battle.nowMs < guild.comboUntilMs
  if (inTime && seat === guild.comboSeat) return
  guild.comboSeat = seat
  guild.comboUntilMs = battle.nowMs + windowMs
  if (!inTime || guild.combo === max) return
  guild.combo++
  if (guild.combo === 1) battle.schedule(guild.comboUntilMs, 'combo', guild.side)
}

/** One timer follows a combo for as long as it lasts, so an action sets none. */
export function onComboTimer(guild: Guild, battle: Battle): void {
  if (battle.nowMs < guild.comboUntilMs) battle.schedule(guild.comboUntilMs, 'combo', guild.side)
  else guild.combo = 0
}
