import { z } from 'zod'
import { type Item, itemSchema } from '../protocol/values.js'
import type { BattleFacts, Dice, Reward, Standing } from './rules.js'

const MAX_ROWS = 100

/** One line of a reward table. */
export const rewardRowSchema = z
  .strictObject({
    item: itemSchema.shape.item.optional(),
    amount: itemSchema.shape.amount.optional(),
    /** Of a tier's rows that have a weight, each player draws one. A weight with no item is a blank. */
    weight: z.int().positive().max(1_000_000_000).optional(),
    minContribution: z.int().nonnegative().optional(),
    maxRank: z.int().positive().optional(),
  })
  .superRefine((row, context) => {
    const blank = row.weight !== undefined && row.item === undefined && row.amount === undefined
    for (const key of ['item', 'amount'] as const) {
      if (!blank && row[key] === undefined)
        context.addIssue({ code: 'custom', path: [key], message: 'is missing' })
    }
  })
export type RewardRow = z.output<typeof rewardRowSchema>

export const tierSchema = z.array(rewardRowSchema).max(MAX_ROWS)

/** A tier for the best contributors: every row says how many. */
export const topTierSchema = tierSchema.superRefine((rows, context) => {
  for (const [index, { maxRank }] of rows.entries()) {
    if (maxRank === undefined)
      context.addIssue({ code: 'custom', path: [index, 'maxRank'], message: 'is missing' })
  }
})

/** One of `choices`, each as likely as its weight. */
export function drawWeighted<Choice extends { readonly weight?: number }>(
  choices: readonly Choice[],
  dice: Dice,
): Choice | undefined {
  const total = choices.reduce((sum, { weight = 0 }) => sum + weight, 0)
  if (total === 0) return undefined
  let left = dice.random() * total
  return choices.find(({ weight = 0 }) => {
    left -= weight
    return left < 0
  })
}

/**
 * Pays a tier to `candidates`, who are listed best first: a row's `maxRank` counts among them. Whoever gets
 * nothing is told why. `minContribution` applies to the rows that have none of their own.
 */
export function payTier(
  tier: string,
  rows: readonly RewardRow[] | undefined,
  candidates: readonly Standing[],
  dice: Dice,
  minContribution = 0,
): Reward[] {
  if (!rows?.length) return []
  // A rank that was earned by doing nothing wins nothing.
  const needOf = (row: RewardRow): number =>
    row.minContribution ?? Math.max(minContribution, row.maxRank ? 1 : 0)
  return candidates.map(({ player, contribution }, index) => {
    const rank = index + 1
    const reached = rows.filter((row) => contribution >= needOf(row))
    const open = reached.filter(({ maxRank = rank }) => rank <= maxRank)
    const drop = drawWeighted(open, dice)
    const items = open.filter((row) => row.weight === undefined || row === drop).flatMap(itemsOf)
    if (items.length > 0) return { player, tier, items }
    const missed =
      reached.length === 0
        ? `a contribution of ${contribution} is below the ${Math.min(...rows.map(needOf))} needed`
        : open.length === 0
          ? `rank ${rank} is outside the top ${Math.max(...reached.map((row) => row.maxRank ?? 0))}`
          : 'the drop came up empty'
    return { player, tier, items, missed }
  })
}

/** These players as candidates for a tier, best first. Those who are not in the ranking come last. */
export function standingsOf(players: readonly (string | null)[], ranking: readonly Standing[]): Standing[] {
  const absent = new Set(players.filter((player) => player !== null))
  const ranked = ranking.filter(({ player }) => absent.delete(player))
  return [...ranked, ...[...absent].map((player) => ({ player, contribution: 0 }))]
}

/** The same rewards, but a player whom an operator kicked gets only the reason why they have none. */
export function withoutKicked(rewards: readonly Reward[], { players }: BattleFacts): Reward[] {
  const kicked = new Set(players.filter((player) => player.kicked).map((player) => player.id))
  const missed = 'an operator removed the player from the battle'
  return [
    ...rewards.filter(({ player }) => !kicked.has(player)),
    ...[...kicked].map((player) => ({ player, tier: 'all', items: [], missed })),
  ]
}

function itemsOf({ item, amount }: RewardRow): Item[] {
  return item === undefined || amount === undefined ? [] : [{ item, amount }]
}
