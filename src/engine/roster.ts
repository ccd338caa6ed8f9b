import type { RosterEntry } from '../protocol/feed.js'
import type { Rules, Standing } from '../rules/rules.js'
import type { Machine } from './machine.js'
import { type CallHook, RunawayError } from './time-limit.js'
import type { Verdict } from './verdict.js'

/** Everyone with a seat, in the order of the seats, ranked if the rules rank a battle that is running. */
export function rosterOf(rules: Rules, machine: Machine, call: CallHook): RosterEntry[] {
  const { state } = machine
  const places = new Map(
    liveRankingOf(rules, machine, call).map(({ player, contribution }, index) => [
      player,
      { rank: index + 1, contribution },
    ]),
  )
  return state.seats.map(({ player: { id, name, team, kicked } }) => {
    const { rank = null, contribution = null } = places.get(id) ?? {}
    return { id, name, team, kicked, rank, contribution }
  })
}

/** The roster as the outcome ranks it. It gains those whom only the outcome knows, as after a log is pruned. */
export function finalRoster(roster: readonly RosterEntry[], { awards }: Verdict): RosterEntry[] {
  const entries = new Map<string, RosterEntry>(
    roster.map((entry) => [entry.id, { ...entry, rank: null, contribution: null }]),
  )
  for (const { player: id, team, rank, contribution } of awards) {
    const entry = entries.get(id) ?? { id, name: id, team, kicked: false }
    entries.set(id, { ...entry, rank, contribution: rank === null ? null : contribution })
  }
  return [...entries.values()]
}

/** A ranking that throws is left out, since a battle must not be parked for being watched. */
function liveRankingOf(rules: Rules, { state, game, seats }: Machine, call: CallHook): readonly Standing[] {
  if (!rules.liveRanking) return []
  try {
    const ranking = call('liveRanking', () => rules.liveRanking?.(state.world.game, game.context) ?? [])
    return ranking.filter(({ player }) => !seats.seatOf(player)?.player.kicked)
  } catch (error) {
    if (error instanceof RunawayError) throw error
    return []
  }
}
