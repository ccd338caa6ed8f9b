import { afterAll, beforeAll, expect, test } from 'vitest'
import { ActivityTracker, IDLE_MS } from '../../src/protocol/activity.js'
import { defineRules, z } from '../../src/rules/index.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { knock } from './support.js'

/** A timer lowers its HP, and an action changes nothing in its view. */
const candle = defineRules({
  name: 'candle',
  version: 1,
  config: z.object({ durationMs: z.int().default(600_000) }),
  action: z.unknown(),
  setup(battle) {
    battle.schedule(battle.nowMs + 300, 'burn')
    return { hp: 100_000 }
  },
  act: () => null,
  timer(state, _timer, battle) {
    state.hp--
    battle.schedule(battle.nowMs + 300, 'burn')
  },
  view: ({ hp }) => ({ hp, maxHp: 100_000 }),
  outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
})

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ options: { rules: [candle] } })
})
afterAll(() => fleet.stop())

test('a battle’s feed and the lobby count players’ actions, and not what a timer does', async () => {
  const [idle, fought] = [await fleet.create({ rules: 'candle' }), await fleet.create({ rules: 'candle' })]
  const [ann] = await Promise.all([
    fleet.join(fought, 'ann'),
    fleet.join(idle, 'bob'),
    fleet.join(idle, 'cy'),
  ])
  const watch = (id) => knock(fleet, `/v1/watch?battle=${id}&details=1`)
  const [idleFeed, foughtFeed] = [await watch(idle), await watch(fought)]
  const lobby = await knock(fleet, '/v1/lobby?fought=1')
  const listed = () =>
    lobby
      .all('lobby')
      .at(-1)
      ?.battles.map(({ id, figures }) => [id, figures.online, figures.actions])
  await Promise.all([idleFeed.next('tick'), foughtFeed.next('tick')])
  await expect.poll(listed).toEqual([
    [idle, 2, 0],
    [fought, 1, 0],
  ])

  await ann.act(1)
  expect(await foughtFeed.next('acted')).toEqual({ type: 'acted', actions: 1 })
  await expect.poll(listed).toEqual([
    [fought, 1, 1],
    [idle, 2, 0],
  ])
  expect(idleFeed.all('acted')).toEqual([])
})

test('a battle counts as fought for a while after its count of actions grows', () => {
  const activity = new ActivityTracker()
  const isRecentWith = (actions, now) => {
    activity.observe([{ id: 'b', figures: { actions } }], now)
    return activity.isRecent('b', now)
  }
  expect([
    isRecentWith(5, 0),
    isRecentWith(6, 1),
    isRecentWith(6, IDLE_MS),
    isRecentWith(6, IDLE_MS + 1),
  ]).toEqual([false, true, true, false])
})
