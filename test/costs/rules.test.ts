import { expect, test } from 'vitest'
import { draftBattle } from '../../src/engine/definition.js'
import { Fold } from '../../src/engine/fold.js'
import { defineRules, guildWar, raid, refuse, z } from '../../src/rules/index.js'
import { testBattle } from '../../src/testing/index.js'
import { COSTS } from './support.js'

const coins = (amount) => [{ item: 'coin', amount }]

/** A bid costs what it names. The type may be left out, as a careless schema allows. */
const auction = defineRules({
  name: 'auction',
  version: 1,
  config: z.object({ durationMs: z.int().default(1000) }),
  action: z.object({ type: z.literal('bid').default('bid'), amount: z.int() }),
  costs: () => ({ host: coins(10), join: coins(1), actions: { bid: ({ amount }) => coins(amount) } }),
  setup: () => ({ top: 0, leader: null }),
  join: (_, player) => (player.id === 'banned' ? refuse('banned') : undefined),
  act(state, player, { amount }) {
    if (amount <= state.top) return refuse('too_low')
    Object.assign(state, { top: amount, leader: player.id })
    return null
  },
  view: (state) => state,
  outcome: ({ leader }) => ({ winner: leader, winningTeam: null, ranking: [] }),
  rewards: ({ leader }) =>
    leader ? [{ player: leader, tier: 'lot', items: [{ item: 'vase', amount: 1 }] }] : [],
})

function startAuction() {
  const inventory = Object.fromEntries(['host', 'ann', 'bob', 'banned'].map((id) => [id, { coin: 10 }]))
  const battle = testBattle(auction, { host: 'host', inventory })
  for (const player of Object.keys(inventory)) battle.join(player)
  return { battle, coinsLeft: () => Object.keys(inventory).map((id) => battle.inventoryOf(id).coin ?? 0) }
}

test('a test battle takes costs, returns what is refused or idle, and pays rewards', () => {
  const { battle, coinsLeft } = startAuction()
  const bid = (player, amount) => battle.act(player, { type: 'bid', amount }).error?.code
  expect([bid('ann', 4), bid('bob', 4), bid('bob', 10)]).toEqual([
    undefined,
    'too_low',
    'insufficient_balance',
  ])
  expect(battle.join('pauper').error?.code).toBe('insufficient_balance')
  battle.join('ann')
  expect(coinsLeft()).toEqual([0, 5, 9, 10])
  battle.advance(1000)
  expect(coinsLeft()).toEqual([0, 5, 10, 10])
  expect(battle.inventoryOf('ann')).toEqual({ coin: 5, vase: 1 })
})

test('a cancel returns everything, and a host who can’t pay gets no battle', () => {
  const { battle, coinsLeft } = startAuction()
  battle.act('ann', { type: 'bid', amount: 4 })
  battle.cancel()
  expect(coinsLeft()).toEqual([10, 10, 10, 10])
  expect(() => testBattle(auction, { host: 'host' })).toThrow('host has 0 of coin, and needs 10')
})

test('an action gets round its cost neither by leaving its type out nor by a price below zero', () => {
  const { battle } = startAuction()
  expect(battle.act('ann', { amount: 5 } as never).error?.code).toBe('bad_action')
  expect(() => battle.act('ann', { type: 'bid', amount: -5 })).toThrow('bad price for bid')
})

test('bad costs are refused when the battle is created', () => {
  expect(() => testBattle({ ...auction, costs: () => ({ join: coins(0) }) })).toThrow('costs.join.0.amount')
  expect(() => testBattle(raid, { config: { costs: { elixer: coins(1) } as never } })).toThrow('elixer')
})

test('a guild war charges its members for joining and acting', () => {
  const teams = ['ann', 'bob'].map((player) => ({ id: player, players: [player] }))
  const config = { costs: { join: COSTS.join, attack: coins(2) } }
  const battle = testBattle(guildWar, { teams, config, inventory: { ann: { bp: 3, coin: 3 } } })
  expect([battle.join('ann'), battle.join('bob').error?.code]).toEqual([{}, 'insufficient_balance'])
  battle.act('ann', { type: 'attack' })
  expect(battle.inventoryOf('ann')).toEqual({ coin: 1 })
})

/** Returns a function that folds commands as one segment, and gives the gist of each reply. */
function logOf(request, format = 2) {
  const fold = new Fold(raid, { ...draftBattle('b', request, raid), format, createdAt: 0, seed: '' })
  return (...commands) =>
    fold
      .apply(JSON.stringify({ format, batches: [['node', fold.position + 1, 0, commands]] }))
      .replies.map((reply) =>
        reply.type === 'hold' ? reply.used : 'code' in reply ? reply.code : reply.type,
      )
}

test('of a release and the command that names its hold, the first in the log stands', () => {
  const log = logOf({ config: { costs: { join: coins(1), attack: coins(1) } } })
  const attack = { type: 'attack' }
  expect(log(['release', 'ann', 9, 1], ['join', 'ann', 1, {}, 1])).toEqual([false, 'unavailable', false])
  expect(log(['join', 'ann', 2, {}, 2], ['release', 'ann', 9, 2])).toEqual(['joined', true, true])
  expect(log(['release', 'ann', 9, 3], ['act', 'ann', 2, 1, attack, 3])).toEqual([
    false,
    'unavailable',
    false,
  ])
  expect(log(['join', 'ann', 3, {}, 4], ['act', 'ann', 3, 1, attack, 5])).toEqual([
    'joined',
    false,
    'ack',
    true,
  ])
  expect(log(['act', 'ann', 3, 1, attack, 6], ['release', 'ann', 9, 5])).toEqual(['ack', false, true])
})

test.each([
  [2, ['joined', 'battle_full', 'kicked', 'obeyed', 'joined', 'joined']],
  [1, ['joined', 'joined', 'kicked', 'obeyed', 'battle_full', 'battle_full']],
])('whether the host has a seat and a kick frees one is as format %i had it', (format, answers) => {
  const log = logOf({ host: 'host', config: { maxPlayers: 2 } }, format)
  const join = (player, link) => ['join', player, link, {}]
  const kick = ['order', 'k', 0, { kind: 'kick', player: 'ann', reason: 'test' }]
  expect(log(join('ann', 1), join('bob', 2), kick, join('cat', 3), join('host', 4))).toEqual(answers)
})
