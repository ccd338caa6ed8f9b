import type { GuildWarView } from '../../rules/guild-war/state.js'
import type { RaidView } from '../../rules/raid/state.js'

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

// Modes are known by the shape of their views, so a raid or a war under a studio's own name is known too.
function hasLists(view: unknown, ...names: string[]): boolean {
  return isRecord(view) && names.every((name) => Array.isArray(view[name]))
}

export function isRaid(view: unknown): view is RaidView {
  return hasLists(view, 'phases', 'players', 'moves', 'notableHits', 'lastHits')
}

export function isWar(view: unknown): view is GuildWarView {
  return hasLists(view, 'teams', 'players', 'moves', 'notableHits', 'lastHits')
}

export function titleOf(view: unknown, battle: string): string {
  return isRecord(view) && typeof view.name === 'string' ? view.name : battle
}

/** The side of each player in a war; empty for any other mode. */
export function sidesIn(view: unknown): Map<string, number> {
  if (!isWar(view)) return new Map()
  return new Map(view.players.map((player) => [player?.id, player?.team === view.teams[0]?.id ? 0 : 1]))
}
