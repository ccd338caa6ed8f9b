import { testBattle } from 'lasthit/testing'
import { expect, it } from 'vitest'
import { pinata } from './pinata.js'

const swing = { type: 'swing' } as const

it('pays whoever breaks it', () => {
  const battle = testBattle(pinata, { config: { prize: [{ item: 'candy', amount: 30 }] } })
  battle.join('a')
  battle.join('b', { stats: { power: 200 } })
  expect(battle.act('a', swing).result).toEqual({ cracks: 10 })
  battle.act('b', swing)
  expect(battle.outcome).toEqual({ reason: 'broken', winner: 'b', winningTeam: null })
  expect(battle.rewardsOf('b')).toEqual([{ item: 'candy', amount: 30 }])
  expect(battle.rewardsOf('a')).toEqual([])
})

it('mends while nobody swings, until time runs out', () => {
  const battle = testBattle(pinata)
  battle.join('a')
  battle.act('a', swing)
  expect(battle.act('a', swing).error?.code).toBe('cooldown')
  battle.advance(5000)
  expect(battle.view).toEqual({ cracks: 5, guests: [{ name: 'a', dealt: 10 }] })
  battle.advance(55_000)
  expect(battle.outcome).toMatchObject({ reason: 'timeout', winner: null })
})
