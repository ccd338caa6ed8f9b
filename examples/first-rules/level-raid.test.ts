import { testBattle } from 'lasthit/testing'
import { expect, it } from 'vitest'
import { levelRaid } from './level-raid.js'

it("adds five damage for each of a player's levels", () => {
  const battle = testBattle(levelRaid, { config: { hp: 1000, variance: 0, critChance: 0 } })
  battle.join('a', { stats: { attack: 100, level: 20 } })
  battle.act('a', { type: 'attack' })
  expect(battle.view.hp).toBe(800)
})
