import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { Json } from '../protocol/json.js'
import type { Outcome } from '../protocol/messages.js'
import { Mirror } from '../protocol/patch.js'
import { describeIssues, idSchema, itemSchema } from '../protocol/values.js'
import { withoutKicked } from '../rules/rewards.js'
import type { Reward, Rules, Standings } from '../rules/rules.js'
import type { Definition } from './definition.js'
import { roll, seedDice } from './dice.js'
import { type UsedHolds, usedHolds } from './holds.js'
import type { Machine } from './machine.js'
import type { EndMark, FoldState } from './state.js'
import type { CallHook } from './time-limit.js'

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
  /** Left out if the battle took no holds, or is void. */
  readonly usedHolds?: UsedHolds
}

const standingsSchema = z.object({
  winner: idSchema.nullable(),
  winningTeam: idSchema.nullable(),
  ranking: z
    .array(z.object({ player: idSchema, contribution: z.int().nonnegative() }))
    .refine((rows) => new Set(rows.map((row) => row.player)).size === rows.length, 'ranks a player twice'),
})

const rewardSchema = z.object({
  player: idSchema,
  tier: idSchema,
  items: z.array(itemSchema),
  missed: z.string().optional(),
})

function checkStandings(standings: unknown): Standings {
  const { data, error } = standingsSchema.safeParse(standings)
  if (error) throw new Error(`the outcome hook returned bad standings: ${describeIssues(error)}`)
  return data
}

function checkRewards(rewards: readonly Reward[]): Reward[] {
  if (!Array.isArray(rewards)) throw new Error('the rewards hook returned no array')
  return rewards.map((reward) => {
    const { data, error } = rewardSchema.safeParse(reward)
    if (!error) return data
    const player = JSON.stringify(reward?.player)
    throw new Error(`the rewards hook returned a bad reward for player ${player}: ${describeIssues(error)}`)
  })
}

export function voidVerdict(end: EndMark): Verdict {
  return {
    outcome: { reason: 'void', winner: null, winningTeam: null },
    end,
    timeMs: 0,
    state: null,
    awards: [],
  }
}

/** Whether a fold has ended where a stored outcome says that the battle did. */
export function endsAs(
  fold: { readonly ended: boolean; readonly state: FoldState },
  { end }: Verdict,
): boolean {
  return fold.ended && isDeepStrictEqual(fold.state.endMark, end)
}

export function judge(
  rules: Rules,
  definition: Definition,
  { state, game, seats }: Machine,
  call: CallHook,
): Verdict {
  const { endMark: end, nowMs, world } = state
  const reason = world.endReason
  if (!end || reason === null) throw new Error('the battle has not ended')
  if (reason === 'void') return voidVerdict(end)

  const view = new Mirror(call('view', () => rules.view(world.game, game.context))).state
  const cancelled = reason === 'cancelled'
  // Format 1 left kicked players to the rules, and its stored outcomes must still follow from its logs.
  const barsKicked = state.format > 1
  const isBarred = (player: string): boolean => barsKicked && seats.seatOf(player)?.player.kicked === true
  const standings = checkStandings(call('outcome', () => rules.outcome(world.game, reason, game.context)))
  const ranking = standings.ranking.filter(({ player }) => !isBarred(player))
  const { winner, winningTeam } = cancelled ? { winner: null, winningTeam: null } : standings
  if (winner !== null && !seats.seatOf(winner)) throw new Error(`the winner, ${winner}, is not in the battle`)
  const reward = (): readonly Reward[] => {
    const dice = seedDice(definition.seed, 'rewards')
    const battle = { ...game.context, nowMs, over: true, random: () => roll(dice) }
    return rules.rewards?.(world.game, { ...standings, ranking, reason }, battle) ?? []
  }
  const offered = cancelled ? [] : checkRewards(call('rewards', reward))
  const rewards = barsKicked && !cancelled ? withoutKicked(offered, game.context) : offered

  const awards = new Map<string, Award>()
  const enter = (player: string, contribution: number, rank: number | null): Award => {
    const team = seats.seatOf(player)?.player.team ?? null
    const award = { player, team, contribution, rank, grants: [], missed: [] }
    awards.set(player, award)
    return award
  }
  for (const [index, row] of ranking.entries()) enter(row.player, row.contribution, index + 1)
  for (const { player, tier, items, missed } of rewards) {
    const award = awards.get(player) ?? enter(player, 0, null)
    for (const item of items) award.grants.push({ ...item, tier })
    if (missed !== undefined) award.missed.push({ tier, why: missed })
  }
  const tookPart = (player: string): boolean =>
    !isBarred(player) && (player === winner || Boolean(awards.get(player)?.contribution))
  return {
    outcome: { reason, winner: winner !== null && isBarred(winner) ? null : winner, winningTeam },
    end,
    timeMs: nowMs,
    state: view,
    awards: [...awards.values()],
    ...(definition.takesHolds && { usedHolds: usedHolds(state, tookPart) }),
  }
}
