import { z } from 'zod'
import type { Json } from '../../protocol/json.js'
import type { Outcome } from '../../protocol/messages.js'
import { Mirror } from '../../protocol/patch.js'
import { idSchema, itemSchema } from '../../protocol/values.js'
import type { Rules } from '../../rules/rules.js'
import type { Definition } from '../definition.js'
import { roll, seedDice } from './dice.js'
import type { Machine } from './machine.js'
import type { EndMark } from './state.js'

export interface Grant {
  readonly item: string
  readonly amount: number
  readonly tier: string
}

/** What one player takes from a battle, paid or not. */
export interface Award {
  readonly player: string
  readonly team: string | null
  readonly contribution: number
  /** From 1; null for someone whom the rules paid but did not rank. */
  readonly rank: number | null
  readonly grants: Grant[]
  readonly missed: { readonly tier: string; readonly why: string }[]
}

/** The whole result of a battle. It follows from the log alone, and is stored for good. */
export interface Verdict {
  readonly outcome: Outcome
  readonly end: EndMark
  /** Battle time at the end. */
  readonly timeMs: number
  /** The final public view. */
  readonly state: Json
  readonly awards: readonly Award[]
}

const standingsSchema = z.object({
  winner: idSchema.nullable(),
  winningTeam: idSchema.nullable(),
  ranking: z
    .array(z.object({ player: idSchema, contribution: z.int().nonnegative() }))
    .refine((rows) => new Set(rows.map((row) => row.player)).size === rows.length, 'ranks a player twice'),
})

const rewardsSchema = z.array(
  z.object({ player: idSchema, tier: idSchema, items: z.array(itemSchema), missed: z.string().optional() }),
)

export function voidVerdict(end: EndMark): Verdict {
  return {
    outcome: { reason: 'void', winner: null, winningTeam: null },
    end,
    timeMs: 0,
    state: null,
    awards: [],
  }
}

export function judge(rules: Rules, definition: Definition, { state, game, table }: Machine): Verdict {
  const { endMark: end, nowMs, world } = state
  const reason = world.endReason
  if (!end || reason === null) throw new Error('the battle has not ended')
  if (reason === 'void') return voidVerdict(end)

  const dice = seedDice(definition.seed, 'rewards')
  const battle = { ...game.context, nowMs, over: true, random: () => roll(dice) }
  const view = new Mirror(rules.view(world.game, game.context)).state
  const cancelled = reason === 'cancelled'
  const standings = standingsSchema.parse(rules.outcome(world.game, reason, game.context))
  const { winner, winningTeam } = cancelled ? { winner: null, winningTeam: null } : standings
  if (winner !== null && !table.seatOf(winner)) throw new Error(`the winner, ${winner}, is not in the battle`)
  const rewards = cancelled ? [] : (rules.rewards?.(world.game, { ...standings, reason }, battle) ?? [])

  const awards = new Map<string, Award>()
  const enter = (player: string, contribution: number, rank: number | null): Award => {
    const team = table.seatOf(player)?.player.team ?? null
    const award = { player, team, contribution, rank, grants: [], missed: [] }
    awards.set(player, award)
    return award
  }
  for (const [index, row] of standings.ranking.entries()) enter(row.player, row.contribution, index + 1)
  for (const { player, tier, items, missed } of rewardsSchema.parse(rewards)) {
    const award = awards.get(player) ?? enter(player, 0, null)
    for (const item of items) award.grants.push({ ...item, tier })
    if (missed !== undefined) award.missed.push({ tier, why: missed })
  }
  return {
    outcome: { reason, winner, winningTeam },
    end,
    timeMs: nowMs,
    state: view,
    awards: [...awards.values()],
  }
}
