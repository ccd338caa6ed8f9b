import { describe, expect, it } from 'vitest'
import { defineRules, refuse, z } from '../../src/rules/index.js'
import { RulesFault, testBattle } from '../../src/testing/index.js'

const counter = (hooks = {}) =>
  defineRules({
    name: 'counter',
    version: 1,
    config: z.strictObject({ durationMs: z.int().default(1000) }),
    action: z.object({ add: z.number() }),
    setup: () => ({ total: 0, secret: 7, list: [3, 1, 2] }),
    act(state, _, { add }, battle) {
      if (add < 0) return refuse('negative')
      state.total += add
      if (state.total >= 10) battle.end('full')
      return state.total
    },
    view: ({ total }) => ({ total }),
    outcome: (_, reason, { players }) => ({
      winner: reason === 'full' ? players[0].id : null,
      winningTeam: null,
      ranking: players.map(({ id }) => ({ player: id, contribution: 1 })),
    }),
    rewards: (_, { winner }) =>
      winner ? [{ player: winner, tier: 'winner', items: [{ item: 'gem', amount: 2 }] }] : [],
    ...hooks,
  })

function play(hooks) {
  const battle = testBattle(counter(hooks))
  battle.join('a', { stats: { power: 5 } })
  battle.act('a', { add: 1 })
  battle.act('a', { add: 1 })
  battle.advance(1000)
}

describe('a test battle', () => {
  it('plays from a join to the rewards', () => {
    const battle = testBattle(counter())
    expect(battle.join('a')).toEqual({})
    expect(battle.act('a', { add: 4 })).toEqual({ result: 4 })
    expect(battle.act('a', { add: -1 })).toEqual({ error: { code: 'negative' } })
    expect(battle.act('a', { add: 'x' }).error.code).toBe('bad_action')
    expect([battle.view, battle.state.secret, battle.outcome]).toEqual([{ total: 4 }, 7, null])
    expect(() => battle.awards).toThrow('has not ended')
    battle.act('a', { add: 6 })
    expect(battle.outcome).toEqual({ reason: 'full', winner: 'a', winningTeam: null })
    expect(battle.rewardsOf('a')).toEqual([{ item: 'gem', amount: 2 }])
    expect(battle.act('a', { add: 1 }).error.code).toBe('battle_over')
  })

  it('waits in the lobby, and ends at the time limit', () => {
    const battle = testBattle(counter(), { lobbyMs: 300 })
    battle.join('a')
    expect([battle.nowMs, battle.act('a', { add: 1 }).error.code]).toEqual([-300, 'not_started'])
    battle.advance(1299)
    expect(battle.outcome).toBeNull()
    battle.advance(5)
    expect([battle.nowMs, battle.outcome.reason]).toEqual([1000, 'timeout'])
  })

  it('lets a player leave and come back', () => {
    const battle = testBattle(counter())
    battle.join('a')
    battle.act('a', { add: 1 })
    battle.leave('a')
    expect(() => battle.act('a', { add: 1 })).toThrow('a is not connected')
    battle.join('a')
    expect(battle.act('a', { add: 1 })).toEqual({ result: 2 })
  })

  it('refuses a bad config, and a step back in time', () => {
    expect(() => testBattle(counter(), { config: { hp: 1 } })).toThrow(/config.*"hp"/)
    expect(() => testBattle(counter()).advance(-1)).toThrow(RangeError)
  })

  it('throws what an action threw, and plays on with the state as it was', () => {
    const cause = new Error('halfway')
    const act = (state, _, { add }) => {
      state.total += add
      if (add === 2) throw cause
      return state.total
    }
    const battle = testBattle(counter({ act }))
    battle.join('a')
    expect(() => battle.act('a', { add: 2 })).toThrow(expect.objectContaining({ name: 'RulesFault', cause }))
    expect(battle.act('a', { add: 1 })).toEqual({ result: 1 })
  })
})

describe('non-determinism', () => {
  it.each([
    ['Math.random()', () => Math.random() < 2],
    ['Date.now()', () => Date.now() > 0],
    ['new Date()', () => new Date().getFullYear() > 0],
    ['performance.now()', () => performance.now() > 0],
    ['crypto.randomUUID()', () => crypto.randomUUID().length],
  ])('names the line that calls %s, even if both nodes happen to agree', (call, act) => {
    expect(() => play({ act })).toThrow(`a sending {"add":1}: the rules called ${call} at `)
    expect(() => play({ act })).toThrow(/test-battle\.test\.ts:\d+/)
  })

  it.each(['setup', 'join', 'view', 'rewards'])('is caught in %s', (hook) => {
    const honest = counter()[hook] ?? (() => undefined)
    expect(() => play({ [hook]: (...args) => Math.random() < 2 && honest(...args) })).toThrow('Math.random()')
  })

  it('allows a date that is built from a number, and puts the globals back', () => {
    const globals = () => [Math.random, Date, Date.now, performance.now, crypto.randomUUID]
    const before = globals()
    play({ act: () => new Date(0).toISOString() })
    expect(() => play({ act: () => Math.random() })).toThrow(RulesFault)
    expect(globals()).toEqual(before)
  })

  it('catches randomness that was bound before the test began', () => {
    const { random } = Math
    expect(() => play({ act: () => random() })).toThrow(/answer\.result is [\d.e-]+ on one node/)
  })

  it('catches a counter outside the state', () => {
    let hits = 0
    const act = (state) => {
      state.total = ++hits
    }
    expect(() => play({ act })).toThrow('state.total is 1 on one node and 2 on another')
  })

  it('catches stats that join keeps outside the state', () => {
    const powers = new Map()
    const join = (_, player, stats) => void powers.set(player.id, stats.power)
    const act = (_, player) => powers.get(player.id)
    expect(() => play({ join, act })).toThrow('answer.result is 5 on one node and 4 on another')
  })

  it('catches a roll that setup keeps outside the state', () => {
    let secret = 0
    const setup = (battle) => {
      secret = battle.random()
      return { total: 0 }
    }
    expect(() => play({ setup, act: () => secret })).toThrow(/answer\.result is .* on one node/)
  })
})

describe('state that would not survive a checkpoint', () => {
  const storing = (make) => ({
    act: (state, player) => void Object.assign(state, { kept: make(state, player) }),
  })

  it.each([
    ['state.kept is a Map', () => new Map()],
    ['state.kept[0] is NaN', () => [Number.NaN]],
    ['state.kept.x is undefined', () => ({ x: undefined })],
    ['state.kept is 9007199254740992', () => 2 ** 53],
    ['state.list and state.kept are one object', (state) => state.list],
    ['battle.players[0] and state.kept are one object', (_, player) => player],
  ])('is reported: %s', (message, make) => {
    expect(() => play(storing(make))).toThrow(message)
  })

  it('is reported when setup hands every battle the same object, unless it is frozen', () => {
    const list = []
    const setup = () => ({ total: 0, list })
    expect(() => play({ setup })).toThrow("setup: state.list and another battle's state.list are one object")
    Object.freeze(list)
    expect(() => play({ setup })).not.toThrow()
  })

  it('is reported when a property is hidden from JSON', () => {
    const setup = () => Object.defineProperty({ total: 0 }, 'bonus', { value: 3 })
    expect(() => play({ setup, act: (state) => state.bonus ?? 0 })).toThrow(
      'answer.result is 3 on one node and 0',
    )
  })
})

describe('hooks that may only read', () => {
  it('are reported when view sorts the state', () => {
    expect(() => play({ view: ({ list }) => list.sort() })).toThrow('view changed state.list[0] from 3 to 1')
  })

  it('are reported when rewards change the state', () => {
    const rewards = (state) => {
      state.secret++
      return []
    }
    expect(() => play({ rewards })).toThrow('outcome or rewards changed state.secret from 7 to 8')
  })

  it('are reported when the view is not JSON', () => {
    expect(() => play({ view: () => ({ seen: new Set() }) })).toThrow('view.seen is a Set')
  })
})
