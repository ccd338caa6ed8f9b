import { describe, expect, it } from 'vitest'
import { createRaid, raid, standardDamage, z } from '../../src/rules/index.js'
import { testBattle } from '../../src/testing/index.js'

const MAX = Number.MAX_SAFE_INTEGER
const ATTACK = { type: 'attack' }
const FLAT = { hp: 1000, cooldownMs: 0, variance: 0, critChance: 0 }
const gems = (amount, rest = {}) => ({ item: 'gem', amount, ...rest })

function start(config, attacks = { a: 100, b: 100 }, options = {}, rules = raid) {
  const battle = testBattle(rules, { config: { ...FLAT, ...config }, ...options })
  for (const [player, attack] of Object.entries(attacks)) battle.join(player, { stats: { attack } })
  return battle
}
const column = (battle, key) => battle.view.players.map((player) => player[key])

describe('a plain raid', () => {
  it('pays the killer alone, and leaves overkill out', () => {
    const battle = start({ rewards: { winner: [gems(100)] } }, { a: 900, b: MAX })
    expect(battle.act('a', ATTACK).result).toEqual({ damage: 900, critical: false, readyAtMs: 0 })
    expect(battle.view.lastHits).toEqual([])
    battle.advance(40)
    expect(battle.act('b', ATTACK).result.damage).toBe(100)
    expect(battle.outcome).toEqual({ reason: 'killed', winner: 'b', winningTeam: null })
    expect([battle.rewardsOf('a'), battle.rewardsOf('b')]).toEqual([[], [gems(100)]])
    expect(battle.view.lastHits).toMatchObject([
      { player: 'a', atMs: 0, damage: 900, hpBefore: 1000, hpAfter: 100 },
      { player: 'b', atMs: 40, damage: 100, hpBefore: 100, hpAfter: 0 },
    ])
  })

  it('has no winner and pays nothing on a time-out', () => {
    const battle = start({ durationMs: 500, rewards: { winner: [gems(1)], participation: [gems(1)] } })
    battle.act('a', ATTACK)
    battle.advance(500)
    expect(battle.outcome).toEqual({ reason: 'timeout', winner: null, winningTeam: null })
    expect(battle.awards.flatMap((award) => award.grants)).toEqual([])
  })

  it('refuses an attack until its cooldown has passed', () => {
    const battle = start({ cooldownMs: 500 })
    expect(battle.act('a', ATTACK).result.readyAtMs).toBe(500)
    battle.advance(499)
    expect(battle.act('a', ATTACK).error.code).toBe('cooldown')
    battle.advance(1)
    expect(battle.act('a', ATTACK).result.damage).toBe(100)
  })

  it('is exact at the largest HP', () => {
    const battle = start({ hp: MAX }, { a: MAX - 2, b: 1 })
    battle.act('a', ATTACK)
    battle.act('b', ATTACK)
    expect([battle.view.hp, column(battle, 'contribution')]).toEqual([1, [MAX - 2, 1]])
  })

  it('takes damage from the ticket, or the config, and never from the client', () => {
    const battle = start({ attack: 7 }, {})
    battle.join('a')
    expect(battle.act('a', ATTACK).result.damage).toBe(7)
    expect(battle.act('a', { ...ATTACK, damage: 999 }).error.code).toBe('bad_action')
    expect(battle.act('a', { type: 'heal' }).error.message).toBe('This battle has no heal skill.')
    expect(battle.join('b', { stats: { attack: -1 } }).error.code).toBe('bad_stats')
  })

  it('spreads damage by the variance, and lands criticals at their chance', () => {
    const battle = start({ hp: 1e6, variance: 0.2, critChance: 0.25, critMultiplier: 3 }, { a: 100 })
    const hits = Array.from({ length: 400 }, () => battle.act('a', ATTACK).result)
    const bases = hits.map(({ damage, critical }) => (critical ? damage / 3 : damage))
    expect(Math.min(...bases)).toBeCloseTo(80, -0.5)
    expect(Math.max(...bases)).toBeCloseTo(120, -0.5)
    expect(hits.filter((hit) => hit.critical).length / 400).toBeCloseTo(0.25, 1)
    const heaviest = (list) => list.map((hit) => hit.damage).sort((x, y) => y - x)
    expect(heaviest(battle.view.notableHits)).toEqual(heaviest(hits).slice(0, 5))
  })

  it('turns away the player after the last seat', () => {
    expect(start({ maxPlayers: 2 }).join('c').error.code).toBe('battle_full')
  })

  it.each([
    [{ hitPoints: 5 }, /Unrecognized key: "hitPoints"/],
    [{ hp: 0 }, /config\.hp/],
    [{ hp: 2 ** 53 }, /config\.hp/],
    [{ critChance: 10 }, /config\.critChance/],
    [{ skills: { fly: {} } }, /config\.skills.*"fly"/],
    [{ phases: [50, 60].map((hpPercent) => ({ name: 'x', hpPercent })) }, /lower than the one before/],
    [{ rewards: { victory: [] } }, /"victory"/],
    [{ rewards: { winner: [{ item: 'gem' }] } }, /winner\.0\.amount: is missing/],
    [{ rewards: { winner: [{ amount: 1, weight: 1 }] } }, /winner\.0\.item: is missing/],
    [{ rewards: { top: [gems(1)] } }, /top\.0\.maxRank: is missing/],
  ])('refuses the config %j with its cause', (config, cause) => {
    expect(() => start(config)).toThrow(cause)
  })
})

describe('a boss with phases and counter-attacks', () => {
  const phases = [
    { name: 'angry', hpPercent: 80, blast: 100 },
    { name: 'furious', hpPercent: 50, blast: 10, guardPercent: 50, counterPercent: 200 },
    { name: 'dying', hpPercent: 10, blast: 1 },
  ]

  it('fires each phase once when one hit crosses several', () => {
    const battle = start({ phases }, { a: 500, b: 100 })
    expect([battle.view.phase, battle.view.phases.map((phase) => phase.hp)]).toEqual([-1, [800, 500, 100]])
    battle.act('a', ATTACK)
    expect([battle.view.phase, column(battle, 'hp')]).toEqual([1, [890, 890]])
    expect(battle.act('b', ATTACK).result.damage).toBe(50)
    expect([battle.view.phase, column(battle, 'hp')]).toEqual([1, [890, 890]])
  })

  it('strikes nobody once it is dead', () => {
    const battle = start({ phases }, { a: 1000 })
    battle.act('a', ATTACK)
    expect([battle.view.phase, column(battle, 'hp')]).toEqual([2, [1000]])
  })

  it('answers a hit once, after a delay, as hard as its phase says', () => {
    const counter = { damage: 200, targets: 2, afterMs: 1000 }
    const battle = start({ phases, counter }, { a: 500, b: 1, c: 1 })
    battle.act('a', ATTACK)
    battle.act('b', ATTACK)
    expect(battle.view.counterAtMs).toBe(1000)
    battle.advance(60_000)
    expect(column(battle, 'hp').sort()).toEqual([490, 490, 890])
  })

  it('keeps a knocked-out player from acting until they return', () => {
    const battle = start({ counter: { damage: 5000, afterMs: 100 }, knockOutMs: 2000 }, { a: 1 })
    battle.act('a', ATTACK)
    battle.advance(2099)
    expect(battle.view.players[0]).toMatchObject({ hp: 0, returnsAtMs: 2100 })
    expect(battle.act('a', ATTACK).error.code).toBe('knocked_out')
    battle.advance(1)
    expect(battle.view.players[0]).toMatchObject({ hp: 1000, returnsAtMs: 0 })
  })

  it('adds a buff to a debuff while they last, and credits both', () => {
    const boost = { percent: 50, durationMs: 1000, contribution: 30 }
    const battle = start({ skills: { buff: boost, debuff: { ...boost, durationMs: 2000 } } })
    battle.act('b', { type: 'buff', target: 'a' })
    battle.act('b', { type: 'debuff' })
    expect(battle.act('a', { type: 'debuff' }).error.code).toBe('bad_target')
    const damages = [0, 1000, 1000].map((ms) => {
      battle.advance(ms)
      return battle.act('a', ATTACK).result.damage
    })
    expect([damages, column(battle, 'contribution')]).toEqual([
      [200, 150, 100],
      [450, 60],
    ])
  })
})

describe('raid rewards', () => {
  const rewards = {
    winner: [gems(1)],
    host: [gems(2)],
    top: [gems(3, { maxRank: 1 }), gems(4, { maxRank: 2 })],
    participation: [gems(5, { minContribution: 200 })],
    consolation: [gems(6)],
  }
  const paid = (battle) =>
    battle.awards.map(({ player, grants }) => [player, grants.map((grant) => grant.amount)])

  it('pay each tier, also to someone who left, and say why others missed it', () => {
    const battle = start({ rewards }, { late: 450, early: 450, killer: 100 }, { host: 'caller' })
    battle.act('early', ATTACK)
    battle.leave('early')
    battle.act('late', ATTACK)
    battle.act('killer', ATTACK)
    expect(paid(battle)).toEqual([
      ['early', [3, 4, 5]],
      ['late', [4, 5]],
      ['killer', [1]],
      ['caller', [2]],
    ])
    expect(battle.awards[2].missed).toEqual([
      { tier: 'top', why: 'rank 3 is outside the top 2' },
      { tier: 'participation', why: 'a contribution of 100 is below the 200 needed' },
    ])
  })

  it('pay only the consolation on a time-out, to those who fought', () => {
    const battle = start({ rewards }, undefined, { host: 'a' })
    battle.act('a', ATTACK)
    battle.advance(600_000)
    expect(paid(battle)).toEqual([
      ['a', [6]],
      ['b', []],
    ])
  })

  it('pay nothing to a kicked player, whose rank passes to the next', () => {
    const battle = start({ rewards }, { cheat: 900, b: 100 }, { host: 'cheat' })
    battle.act('cheat', ATTACK)
    battle.kick('cheat')
    battle.act('b', ATTACK)
    expect(paid(battle)).toEqual([
      ['b', [1, 3, 4]],
      ['cheat', []],
    ])
    expect(battle.awards[1].missed).toEqual([{ tier: 'all', why: expect.stringContaining('operator') }])
  })

  it('pay nothing when the raid is cancelled', () => {
    const battle = start({ rewards })
    battle.act('a', ATTACK)
    battle.cancel()
    expect(paid(battle)).toEqual([
      ['a', []],
      ['b', []],
    ])
  })
})

describe("a studio's own formula", () => {
  const stats = z.object({ level: z.int().default(1) })
  const withFormula = (damage) => start({}, {}, {}, createRaid({ name: 'own', version: 1, stats, damage }))

  it('reads its own stats beside the standard ones', () => {
    const battle = withFormula((strike) => standardDamage(strike).damage * strike.stats.level)
    battle.join('a', { stats: { attack: 10, level: 3 } })
    battle.join('b')
    expect(['a', 'b'].map((player) => battle.act(player, ATTACK).result.damage)).toEqual([30, 100])
    expect(battle.join('c', { stats: { level: 'high' } }).error.message).toMatch(/level/)
  })

  it.each([Number.NaN, -1, Infinity])('leaves the boss as it was when it gives %d', (damage) => {
    const battle = withFormula(() => damage)
    battle.join('a')
    expect(() => battle.act('a', ATTACK)).toThrow(`the damage formula gave ${damage}`)
    expect(battle.view.hp).toBe(1000)
  })
})
