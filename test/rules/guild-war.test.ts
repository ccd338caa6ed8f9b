import { describe, expect, it } from 'vitest'
import { createGuildWar, guildWar, z } from '../../src/rules/index.js'
import { testBattle } from '../../src/testing/index.js'
import { newFold, segmentOf } from '../engine/script.js'

const MAX = Number.MAX_SAFE_INTEGER
const CRYSTAL = { type: 'attack' }
const hit = (target) => ({ type: 'attack', target })
const teams = [
  { id: 'red', players: ['a', 'b'] },
  { id: 'blue', players: ['c', 'd'] },
]
const FLAT = {
  hp: 1000,
  durationMs: 60_000,
  cooldownMs: 0,
  variance: 0,
  critChance: 0,
  shieldPercent: 0,
  combo: { max: 0 },
}
const rewards = Object.fromEntries(
  ['winner', 'victory', 'defeat', 'draw'].map((item) => [item, [{ item, amount: 1 }]]),
)

function start(config = {}, attacks = { a: 100, b: 100, c: 100, d: 100 }) {
  const battle = testBattle(guildWar, { teams, config: { ...FLAT, rewards, ...config } })
  for (const [player, attack] of Object.entries(attacks)) battle.join(player, { stats: { attack } })
  return battle
}
const member = (battle, id) => battle.view.players.find((player) => player.id === id)
const paid = (battle) =>
  [...'abcd'].map((player) =>
    battle
      .rewardsOf(player)
      .map(({ item }) => item)
      .join(),
  )

describe('the field', () => {
  it('admits only the rosters, and shows who has not come', () => {
    const battle = start({}, { a: 1 })
    expect(battle.join('stranger').error.code).toBe('not_on_roster')
    expect(battle.view.players.map(({ team, joined }) => [team, joined])).toEqual([
      ['red', true],
      ['red', false],
      ['blue', false],
      ['blue', false],
    ])
  })

  it('takes two rosters of at most 50', () => {
    const crowd = { id: 'red', players: Array.from({ length: 51 }, (_, n) => `p${n}`) }
    expect(() => testBattle(guildWar, { teams: [crowd, teams[1]] })).toThrow('the most is 50')
    expect(() => testBattle(guildWar)).toThrow('takes 2 teams')
  })

  it('shields a crystal by the share of its roster that stands', () => {
    const battle = start({ shieldPercent: 80, playerHp: 100 }, { a: 100 })
    const strike = () => battle.act('a', CRYSTAL).result.damage
    expect(strike()).toBe(100)
    battle.join('c')
    battle.join('d')
    battle.leave('d')
    expect(strike()).toBe(20)
    battle.act('a', hit('c'))
    expect(strike()).toBe(60)
    battle.advance(10_000)
    expect(strike()).toBe(20)
  })

  it.each([
    ['an attack on an ally', hit('b')],
    ['an attack on someone absent', hit('d')],
    ['an attack on a stranger', hit('nobody')],
    ['a buff on an enemy', { type: 'buff', target: 'c' }],
    ['a heal with nobody hurt', { type: 'heal' }],
    ['a revival of someone standing', { type: 'revive', target: 'b' }],
  ])('refuses %s at no cost', (_, action) => {
    const battle = start({ cooldownMs: 1000 }, { a: 1, b: 1, c: 1 })
    const before = battle.state
    expect(battle.act('a', action).error.code).toBe('bad_target')
    expect(battle.state).toEqual(before)
  })

  it('credits a heal with the HP that it restored, and gives it its own cooldown', () => {
    const battle = start()
    battle.act('c', hit('a'))
    expect(battle.act('b', { type: 'heal' }).result).toEqual({ target: 'a', restored: 100, readyAtMs: 5000 })
    expect([member(battle, 'a').hp, member(battle, 'b').contribution]).toEqual([1000, 100])
    battle.act('c', hit('a'))
    expect(battle.act('b', { type: 'heal' }).error.code).toBe('cooldown')
    expect(battle.act('b', CRYSTAL).result.damage).toBe(100)
  })

  it('makes a revived player who falls again wait the whole delay', () => {
    const battle = start({}, { a: 1, b: 1, c: 5000 })
    battle.act('c', hit('a'))
    expect(battle.act('c', hit('a')).error.code).toBe('bad_target')
    expect(battle.act('b', { type: 'heal', target: 'a' }).error.code).toBe('bad_target')
    battle.advance(4000)
    expect(battle.act('b', { type: 'revive' }).result).toMatchObject({ target: 'a', restored: 500 })
    battle.act('c', hit('a'))
    battle.advance(9999)
    expect(member(battle, 'a')).toMatchObject({ hp: 0, returnsAtMs: 14_000 })
    battle.advance(1)
    expect(member(battle, 'a').hp).toBe(1000)
  })

  it('does not heal a revived player when their old delay runs out', () => {
    const battle = start({}, { a: 1, b: 1, c: 5000 })
    battle.act('c', hit('a'))
    battle.act('b', { type: 'revive' })
    battle.advance(20_000)
    expect(member(battle, 'a').hp).toBe(500)
  })

  it('keeps one timer for a player, however often they fall and are revived', () => {
    const fold = newFold(guildWar, {
      teams,
      config: { ...FLAT, playerHp: 1, skills: { revive: { cooldownMs: 0 } } },
    })
    const joins = [...'abc'].map((player) => ['join', player, 1, {}])
    const rounds = [1, 2, 3].flatMap((seq) => [
      ['act', 'c', 1, seq, hit('a')],
      ['act', 'b', 1, seq, { type: 'revive' }],
    ])
    fold.apply(segmentOf(['n', 1, 0, [...joins, ...rounds]]))
    expect([fold.shown.view().teams[1].score, fold.state.world.timers.length]).toEqual([3, 1])
  })

  it('grows a combo while different members take turns, and drops it when they stop', () => {
    const battle = start({ hp: 9999, combo: { percent: 10, max: 3, windowMs: 1000 } })
    const damages = [...'aabababa'].map((player) => battle.act(player, CRYSTAL).result.damage)
    expect(damages).toEqual([100, 100, 100, 110, 120, 130, 130, 130])
    battle.advance(600)
    battle.act('b', CRYSTAL)
    battle.advance(999)
    battle.act('b', CRYSTAL)
    expect(battle.view.teams.map((team) => team.combo)).toEqual([3, 0])
    battle.advance(1)
    expect(battle.view.teams[0].combo).toBe(0)
  })

  it('stops score and contribution at 2^53 - 1', () => {
    const battle = start({ playerHp: MAX }, { a: MAX, c: 1, d: 1 })
    battle.act('a', hit('c'))
    battle.act('a', hit('d'))
    expect([battle.view.teams[0].score, member(battle, 'a').contribution]).toEqual([MAX, MAX])
  })

  it("shows a studio's formula the defender's stats", () => {
    const rules = createGuildWar({
      name: 'armoured',
      version: 1,
      stats: z.object({ armour: z.int().default(0) }),
      damage: ({ stats, defender }) => stats.attack - (defender?.armour ?? 0),
    })
    const battle = testBattle(rules, { teams, config: FLAT })
    battle.join('a')
    battle.join('c', { stats: { armour: 30 } })
    expect([hit('c'), CRYSTAL].map((action) => battle.act('a', action).result.damage)).toEqual([70, 100])
  })
})

describe('the ending', () => {
  it('goes to whoever breaks a crystal first, whatever the score', () => {
    const battle = start({ hp: 100 }, { a: 1000, b: 1, c: 100, d: 1 })
    battle.act('a', hit('d'))
    battle.act('c', CRYSTAL)
    expect(battle.act('a', CRYSTAL).error.code).toBe('battle_over')
    expect(battle.outcome).toEqual({ reason: 'killed', winner: 'c', winningTeam: 'blue' })
    expect(paid(battle)).toEqual(['defeat', 'defeat', 'winner,victory', 'victory'])
    expect(battle.view.lastHits).toMatchObject([{ player: 'c', hpBefore: 100, hpAfter: 0 }])
  })

  it("goes on time to the higher score, and the prize to that guild's top contributor", () => {
    const battle = start({}, { a: 200, b: 200, c: 300 })
    battle.act('c', CRYSTAL)
    battle.act('b', hit('c'))
    battle.act('a', hit('c'))
    battle.advance(60_000)
    expect(battle.outcome).toEqual({ reason: 'timeout', winner: 'b', winningTeam: 'red' })
    expect(paid(battle)).toEqual(['victory', 'winner,victory', 'defeat', 'defeat'])
  })

  it.each([
    [['a'], 'b', ['', 'winner,victory', 'defeat', 'defeat']],
    [['a', 'b'], null, ['', '', 'defeat', 'defeat']],
  ])('passes over the kicked players %j', (kicked, winner, payments) => {
    const battle = start()
    battle.act('a', CRYSTAL)
    for (const player of kicked) battle.kick(player)
    battle.advance(60_000)
    expect(battle.outcome).toEqual({ reason: 'timeout', winner, winningTeam: 'red' })
    expect(paid(battle)).toEqual(payments)
  })

  it('goes on equal scores to the crystal with more HP', () => {
    const battle = start()
    battle.act('a', hit('c'))
    battle.act('d', CRYSTAL)
    battle.advance(60_000)
    expect(battle.outcome).toEqual({ reason: 'timeout', winner: 'd', winningTeam: 'blue' })
  })

  it('is a draw when those are equal too', () => {
    const battle = start()
    battle.act('a', CRYSTAL)
    battle.act('c', CRYSTAL)
    battle.advance(60_000)
    expect(battle.outcome).toEqual({ reason: 'timeout', winner: null, winningTeam: null })
    expect(paid(battle)).toEqual(['draw', 'draw', 'draw', 'draw'])
  })

  it("counts a guild tier's ranks within the guild, and can leave out those who never came", () => {
    const defeat = [
      { item: 'mvp', amount: 1, maxRank: 1 },
      { item: 'coin', amount: 1, minContribution: 1 },
    ]
    const battle = start({ rewards: { defeat } }, { a: 1000, c: 1 })
    battle.act('c', CRYSTAL)
    battle.act('a', CRYSTAL)
    expect(paid(battle)).toEqual(['', '', 'mvp,coin', ''])
  })
})
