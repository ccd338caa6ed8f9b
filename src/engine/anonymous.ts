// Erasure changes what is shown of a battle, and never how it is played, so every answer and reward stays the same.
import { z } from 'zod'
import type { Json } from '../protocol/json.js'
import type { BaseConfig, BattleFacts, Rules } from '../rules/rules.js'
import { callWithinLimit } from './time-limit.js'

const figure = z.number().optional().catch(undefined)
const bar = { hp: figure, maxHp: figure }

const figuresSchema = z.object({
  ...bar,
  teams: z
    .array(z.object({ id: z.string(), ...bar, score: figure }))
    .optional()
    .catch(undefined),
})

/** A copy of a view without these players. Undefined if the rules have no `anonymize` hook, or it throws. */
export function anonymized(
  rules: Rules,
  config: BaseConfig,
  view: unknown,
  players: readonly string[],
): Json | undefined {
  if (!rules.anonymize) return undefined
  try {
    const copy = copyOf(view)
    for (const player of players) rules.anonymize(copy, player, config)
    return copy
  } catch {
    // A battle must not be parked for an erasure.
    return undefined
  }
}

/**
 * What all but a battle's players may see of its view. Rules that can't clean it may have put a name anywhere, so
 * they leave only the figures that lists and webhooks take from it.
 */
export function viewWithout(
  rules: Rules | undefined,
  config: BaseConfig,
  view: unknown,
  players: readonly string[],
): Json {
  const cleaned = rules && callWithinLimit('anonymize', () => anonymized(rules, config, view, players))
  return cleaned ?? copyOf(figuresSchema.parse({ ...(view as object) }))
}

/** The battle as the hooks that show it are given it. */
export function factsWithout(battle: BattleFacts, erased: readonly string[]): BattleFacts {
  if (erased.length === 0) return battle
  const { id, config, host, teams, nowMs, over } = battle
  return { id, config, host, teams, nowMs, over, players: unnamed(battle.players, erased) }
}

export function unnamed<T extends { readonly id: string; readonly name: string }>(
  players: readonly T[],
  erased: readonly string[],
): T[] {
  return players.map((player) => (erased.includes(player.id) ? { ...player, name: player.id } : player))
}

function copyOf(view: unknown): Json {
  return JSON.parse(JSON.stringify(view ?? null))
}
