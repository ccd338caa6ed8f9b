import { expect, test } from 'vitest'
import { guildWar, raid } from '../../src/rules/index.js'
import { testBattle } from '../../src/testing/index.js'

const ELIXIR = { type: 'elixir' } as const
const FLAT = { variance: 0, critChance: 0, cooldownMs: 0, playerHp: 100 }

/** Each attack is answered, 100 ms later, by a blow that knocks Ann out. */
function knockedOut(skills) {
  const battle = testBattle(raid, { config: { ...FLAT, skills, counter: { afterMs: 100 } } })
  battle.join('ann')
  const fall = () => {
    battle.act('ann', { type: 'attack' })
    battle.advance(100)
  }
  fall()
  return { battle, fall }
}

test('an elixir brings its user back at once with full HP, and earns nothing', () => {
  const { battle } = knockedOut({ elixir: {} })
  expect(battle.act('ann', ELIXIR)).toEqual({ result: { restored: 100, readyAtMs: 100 } })
  expect(battle.view.players[0]).toMatchObject({ hp: 100, returnsAtMs: 0, contribution: 100 })
  expect(battle.view.moves).toContainEqual({ type: 'elixir', cooldownMs: 0 })
  expect(battle.act('ann', ELIXIR).error?.code).toBe('bad_target')
})

test('an elixir has its cooldown, and needs the skill', () => {
  const { battle, fall } = knockedOut({ elixir: { cooldownMs: 500 } })
  battle.act('ann', ELIXIR)
  fall()
  expect(battle.act('ann', ELIXIR).error?.code).toBe('cooldown')
  battle.advance(400)
  expect(battle.act('ann', ELIXIR).error).toBeUndefined()
  expect(knockedOut({}).battle.act('ann', ELIXIR).error?.code).toBe('bad_action')
})

test('in a guild war, a member who drinks an elixir shields the crystal again', () => {
  const teams = ['ann', 'bob'].map((player) => ({ id: player, players: [player] }))
  const battle = testBattle(guildWar, {
    teams,
    config: { ...FLAT, combo: { max: 0 }, skills: { elixir: {} } },
  })
  battle.join('ann')
  battle.join('bob')
  battle.act('ann', { type: 'attack', target: 'bob' })
  expect(battle.act('ann', { type: 'attack' }).result).toMatchObject({ damage: 100 })
  battle.act('bob', ELIXIR)
  expect(battle.act('ann', { type: 'attack' }).result).toMatchObject({ damage: 25 })
})
