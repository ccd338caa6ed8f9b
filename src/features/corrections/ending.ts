import type { StoredBattle } from '../../battle/battle-rows.js'
import { foldFromCheckpoint } from '../../battle/log/log-rows.js'
import type { Definition } from '../../engine/definition.js'
import { isParked } from '../../engine/parking.js'
import { initialState, newSeat, saveState } from '../../engine/state.js'
import type { Verdict } from '../../engine/verdict.js'
import type { Rules } from '../../rules/rules.js'
import type { Shard } from '../../store/mysql/shard.js'

/** An ended battle's saved state, and the rules that can judge it again. */
export interface Ending {
  readonly rules: Rules
  readonly saved: string
  readonly seated: readonly string[]
}

/** Undefined if the log does not fold to an end. */
export async function readEnding(
  shard: Shard,
  rules: Rules,
  { definition, pruned }: StoredBattle,
  verdict: Verdict,
): Promise<Ending | undefined> {
  if (pruned) return endingWithoutLog(rules, definition, verdict)
  const fold = await foldFromCheckpoint(shard, rules, definition).catch((error) => {
    if (!isParked(error)) throw error
  })
  if (!fold?.ended) return undefined
  return { rules, saved: fold.save(), seated: fold.state.seats.map(({ player }) => player.id) }
}

/** It has the standings and no state of the game, which is enough for the built-in modes and rules like them. */
function endingWithoutLog(
  rules: Rules,
  definition: Definition,
  { outcome, awards, end, timeMs }: Verdict,
): Ending {
  const start = initialState(definition)
  const seats = new Map(start.seats.map((seat) => [seat.player.id, seat]))
  for (const { player, team, missed } of awards) {
    const seat = seats.get(player) ?? newSeat(player, seats.size, team)
    // See `withoutKicked`.
    Object.assign(seat.player, { joined: true, kicked: missed.some(({ tier }) => tier === 'all') })
    seats.set(player, seat)
  }
  const ranking = awards
    .filter(({ rank }) => rank !== null)
    .map(({ player, contribution }) => ({ player, contribution }))
  const { winner, winningTeam, reason } = outcome
  return {
    rules: { ...rules, view: () => null, outcome: () => ({ winner, winningTeam, ranking }) },
    saved: saveState({
      ...start,
      format: definition.format ?? 1,
      seats: [...seats.values()],
      nowMs: timeMs,
      endMark: end,
      world: { ...start.world, endReason: reason },
    }),
    seated: [...seats.keys()],
  }
}
