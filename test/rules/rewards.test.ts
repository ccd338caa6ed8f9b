import { expect, it } from 'vitest'
import { roll, seedDice } from '../../src/engine/dice.js'
import { payTier } from '../../src/rules/index.js'

const state = seedDice('drops', 'rewards')
const dice = { random: () => roll(state) }
const crowd = (size, contribution) =>
  Array.from({ length: size }, (_, n) => ({ player: `p${n}`, contribution }))

it('pays every plain row, and one weighted row as often as its weight says', () => {
  const rows = [
    { item: 'coin', amount: 1 },
    { item: 'sword', amount: 1, weight: 1 },
    { item: 'herb', amount: 1, weight: 6 },
    { weight: 3 },
  ]
  const hauls = payTier('drops', rows, crowd(10_000, 1), dice).map(({ items }) =>
    items.map(({ item }) => item).join(),
  )
  const share = (haul) => hauls.filter((other) => other === haul).length / hauls.length
  expect(new Set(hauls).size).toBe(3)
  expect(share('coin,sword')).toBeCloseTo(0.1, 1.5)
  expect(share('coin,herb')).toBeCloseTo(0.6, 1.5)
  expect(share('coin')).toBeCloseTo(0.3, 1.5)
})

it('draws only among the rows that a player qualifies for', () => {
  const rows = [
    { item: 'sword', amount: 1, weight: 1000, minContribution: 50 },
    { item: 'herb', amount: 1, weight: 1 },
  ]
  const items = payTier('drops', rows, crowd(20, 49), dice).flatMap((reward) => reward.items)
  expect(items).toEqual(Array(20).fill({ item: 'herb', amount: 1 }))
})

it('says so when a player draws a blank', () => {
  expect(payTier('drops', [{ weight: 1 }], crowd(1, 1), dice)).toEqual([
    { player: 'p0', tier: 'drops', items: [], missed: 'the drop came up empty' },
  ])
})

it('pays no rank to someone who did nothing', () => {
  const [reward] = payTier('top', [{ item: 'gem', amount: 1, maxRank: 3 }], crowd(1, 0), dice)
  expect(reward).toMatchObject({ items: [], missed: 'a contribution of 0 is below the 1 needed' })
})
