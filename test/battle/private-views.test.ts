import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { PrivateView } from '../../src/battle/connections/private-view.js'
import { defineRules, raid, z } from '../../src/rules/index.js'
import { testBattle } from '../../src/testing/index.js'
import { bounty } from '../support/bounty.js'
import { ATTACK, type Fleet, flatRaid, startFleet } from '../support/fleet.js'

/** Each player holds cards that bear their ID. Nothing that they do shows in the public view. */
const cards = defineRules({
  name: 'cards',
  version: 1,
  config: z.object({ durationMs: z.int().default(600_000), dealAtMs: z.int().optional() }),
  action: z.string(),
  setup(battle) {
    if (battle.config.dealAtMs) battle.schedule(battle.config.dealAtMs, 'deal')
    return { hands: [] as string[][] }
  },
  join: ({ hands }, player) => void hands.push([`secret of ${player.id}`]),
  act({ hands }, player, card, battle) {
    if (card === 'end') battle.end('done')
    else hands[player.index].push(card)
    return null
  },
  timer({ hands }) {
    for (const hand of hands) hand.push('dealt')
  },
  view: ({ hands }) => ({ players: hands.length }),
  privateView({ hands }, player) {
    const hand = hands[player.index]
    if (hand.includes('throw')) throw new Error('a torn card')
    while (hand.includes('loop'));
    return hand
  },
  outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
})

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 2, options: { rules: [cards, bounty] } })
})
afterAll(() => fleet.stop())

describe.concurrent('a private view', () => {
  test('reaches its player when it changes, and no other player, spectator, replay or reader of the API', async () => {
    const battle = await fleet.create({ rules: 'cards' })
    const ann = await fleet.join(battle, 'ann')
    const others = [await fleet.join(battle, 'bob'), await fleet.join(battle, 'cy', { node: 1 })]
    const spectator = await fleet.connect(`/v1/watch?battle=${battle}`)
    spectator.send({ type: 'join', token: await fleet.ticket('ann', { role: 'spectator' }) })
    await spectator.next('joined')
    expect(ann.joined.privateView).toEqual(['secret of ann'])
    await ann.act(1, 'secret ace')
    expect(await ann.next('private')).toEqual({ type: 'private', view: ['secret of ann', 'secret ace'] })
    await ann.act(2, 'end')
    await Promise.all([ann, ...others, spectator].map((socket) => socket.next('ended')))
    const stranger = await fleet.join(battle, 'dee')
    const replay = await fleet.api('GET', `/v1/replay?battle=${battle}`, undefined, {
      headers: { authorization: `Bearer ${await fleet.ticket('ann', { role: 'spectator' })}` },
    })

    expect(replay.status).toBe(200)
    expect(ann.all('private')).toHaveLength(1)
    expect(others.map((socket) => socket.joined.privateView)).toEqual([['secret of bob'], ['secret of cy']])
    expect(JSON.stringify(others.map((socket) => socket.messages))).not.toMatch(
      /secret (ace|of ann)|"private"/,
    )
    const outside = [spectator.messages, stranger.messages, replay.body, await fleet.battle(battle)]
    expect(JSON.stringify(outside)).not.toMatch(/secret|privateView/)
  })

  test.for(['json', 'compact'])(
    'follows the lobby, a timer and an action in the %s client',
    async (encoding, { expect }) => {
      const battle = await fleet.create({
        rules: 'cards',
        config: { dealAtMs: 1 },
        startsAt: new Date(Date.now() + 3000).toISOString(),
      })
      await fleet.api('POST', `/v1/battles/${battle}/pause`, { reason: 'to stay in the lobby' })
      const ann = await fleet.player(battle, 'ann', { encoding })
      expect(ann.clock.timeMs).toBeLessThan(0)
      expect(ann.privateView).toEqual(['secret of ann'])
      const heard = []
      ann.on('privateView', (view) => heard.push(view.at(-1)))
      await fleet.api('POST', `/v1/battles/${battle}/resume`, { reason: 'to start' })
      await expect.poll(() => heard).toEqual(['dealt'])
      await ann.act('ace')
      await expect.poll(() => heard).toEqual(['dealt', 'ace'])
    },
  )

  test('shows a player their cooldowns in a raid, also on a resume on another node', async () => {
    const battle = await fleet.create(flatRaid({ cooldownMs: 60_000 }))
    const first = await fleet.join(battle, 'ann', { session: 's', attempt: 1 })
    expect(first.joined.privateView).toEqual({ readyAtMs: {} })
    const view = { readyAtMs: { attack: (await first.act(1)).result.readyAtMs } }
    expect(await first.next('private')).toMatchObject({ view })
    const second = await fleet.join(battle, 'ann', { node: 1, session: 's', attempt: 2 })
    expect(second.joined).toMatchObject({ resumed: true, privateView: view })
  })

  test('is absent under rules without the hook', async () => {
    const ann = await fleet.join(await fleet.create({ rules: 'bounty', config: { payees: [] } }), 'ann')
    await ann.act(1)
    await ann.next('ended')
    expect(JSON.stringify(ann.messages)).not.toContain('private')
  })

  test.for([
    ['throw', /privateView hook threw for player "ann": a torn card/],
    ['loop', /privateView hook did not return/],
  ])('parks the battle on a %s, and names the hook', async ([card, reason], { expect }) => {
    const battle = await fleet.create({ rules: 'cards' })
    const ann = await fleet.join(battle, 'ann')
    ann.send({ type: 'act', seq: 1, action: card })
    expect(await ann.refusal()).toMatchObject({ code: 'battle_parked' })
    // A try at unparking must meet the fault too, or it would let the battle go on.
    await expect
      .poll(async () => (await fleet.tables.jobs(['unpark'], battle))[0]?.last_error)
      .toEqual(expect.any(String))
    const { battles } = (await fleet.api('GET', '/v1/battles?status=parked')).body
    expect(battles.find(({ id }) => id === battle).parkedReason).toMatch(reason)
  })
})

test('a private view is sent exactly when its JSON differs from the last', () => {
  const views = [
    null,
    0,
    '0',
    [],
    {},
    [1],
    [1, 2],
    [2],
    { a: 1 },
    { a: 1, b: undefined },
    { a: 1, b: null },
    { b: null },
    { a: { b: [1] } },
    { a: { b: [2] } },
    { a: Number.NaN },
  ]
  for (const before of views) {
    for (const after of views) {
      const view = new PrivateView()
      view.compare(before)
      expect(view.take()).toBe(JSON.stringify(before))
      view.compare(after)
      expect(view.take()).toBe(
        JSON.stringify(before) === JSON.stringify(after) ? undefined : JSON.stringify(after),
      )
    }
  }
})

test('a test battle gives private views, and catches a hook that changes the state', () => {
  const battle = testBattle(raid, { config: { cooldownMs: 700 } })
  battle.join('ann')
  battle.join('bob')
  battle.act('ann', ATTACK)
  expect(['ann', 'bob'].map((id) => battle.privateViewOf(id).readyAtMs)).toEqual([{ attack: 700 }, {}])
  battle.kick('bob')
  expect(() => battle.privateViewOf('bob')).toThrow(/no private view/)
  const rapid = testBattle(raid, { config: { cooldownMs: 0 } })
  rapid.join('ann')
  rapid.advance(5)
  rapid.act('ann', ATTACK)
  expect(rapid.privateViewOf('ann')).toEqual({ readyAtMs: {} })
  const greedy = testBattle({ ...cards, privateView: ({ hands }) => hands[0].pop() })
  expect(() => greedy.join('ann')).toThrow(/privateView changed/)
})
