import { z } from 'zod'
import { type BattleFacts, type Refusal, refuse } from '../rules.js'
import type { CombatConfig } from './config.js'
import { type Field, type Fighter, fighterNamed, raise, spend } from './field.js'
import { percentOf } from './numbers.js'

export const supportActionSchema = z.strictObject({
  type: z.enum(['heal', 'buff', 'revive']),
  target: z.string().optional(),
})
type SupportAction = z.output<typeof supportActionSchema>

export type SupportResult = { readonly target: string; readonly restored: number; readonly readyAtMs: number }

const NEEDS = {
  heal: { what: 'a standing ally who is hurt', fits: ({ hp, stats }: Fighter) => hp > 0 && hp < stats.hp },
  buff: {
    what: 'a standing ally without a buff',
    fits: ({ hp, buffUntilMs }: Fighter, nowMs: number) => hp > 0 && buffUntilMs <= nowMs,
  },
  revive: { what: 'an ally who is knocked out', fits: ({ hp }: Fighter) => hp === 0 },
} as const

/** Words the refusal of an unknown action as version 1 of the modes always has, since a resend must get its first answer. */
export function expecting(...types: string[]): { error: (issue: { code?: string }) => string | undefined } {
  const message = `Invalid discriminator value. Expected '${types.join("' | '")}'`
  return { error: ({ code }) => (code === 'invalid_union' ? message : undefined) }
}

export function noSuchSkill(type: string): Refusal {
  return refuse('bad_action', `This battle has no ${type} skill.`)
}

/** Heals, buffs or revives an ally. The user is credited with the HP restored, or the buff's fixed worth. */
export function support(
  field: Field,
  user: Fighter,
  action: SupportAction,
  battle: BattleFacts<CombatConfig>,
): SupportResult | Refusal {
  const { nowMs, config, players } = battle
  const { type } = action
  const skill = config.skills[type]
  if (!skill) return noSuchSkill(type)
  const ally = findAlly(field, user, action, battle)
  if (!ally) return refuse('bad_target', `A ${type} needs ${NEEDS[type].what}.`)

  const hpBefore = ally.hp
  if ('amount' in skill) ally.hp += Math.min(skill.amount, ally.stats.hp - ally.hp)
  else if ('hpPercent' in skill) raise(field, ally, Math.max(1, percentOf(ally.stats.hp, skill.hpPercent)))
  else ally.buffUntilMs = nowMs + skill.durationMs
  const restored = ally.hp - hpBefore
  const credit = 'contribution' in skill ? skill.contribution : restored
  const readyAtMs = spend(field, user, type, nowMs + skill.cooldownMs, credit)
  return { target: players[ally.seat]?.id ?? '', restored, readyAtMs }
}

/** With no target named: the user if they fit, or else the next ally round the table who does. */
function findAlly(
  field: Field,
  user: Fighter,
  { type, target }: SupportAction,
  battle: BattleFacts,
): Fighter | undefined {
  const legal = (ally: Fighter | null | undefined): Fighter | undefined =>
    ally?.side === user.side && NEEDS[type].fits(ally, battle.nowMs) ? ally : undefined
  if (target !== undefined) return legal(fighterNamed(field, target, battle))
  const { fighters } = field
  for (let step = 0; step < fighters.length; step++) {
    const ally = legal(fighters[(user.seat + step) % fighters.length])
    if (ally) return ally
  }
  return undefined
}
