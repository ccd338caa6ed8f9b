import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { BattleWatcher } from '../../src/client/index.js'
import { raid } from '../../src/rules/raid/raid.js'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet } from '../support/fleet.js'
import { faultyRaid, knock, spectatorTicket, stateOf, watch } from './support.js'

const misranked = { ...raid, name: 'misranked', liveRanking: () => undefined.players }

let fleet: Fleet
const unpayable = new Set()
beforeAll(async () => {
  const onGrant = ({ player }) => {
    if (unpayable.has(player)) throw new Error('not now')
  }
  fleet = await startFleet({
    nodes: 2,
    options: { spectatorTickMs: 50, onGrant, rules: [faultyRaid, misranked] },
  })
})
afterAll(() => fleet.stop())

test('a spectator on another node sees the hits, the winner, and the reward go from pending to paid', async () => {
  const id = await fleet.create({ ...flatRaid({ hp: 200 }), event: 'spring' })
  const fan = await watch(fleet, id, { node: 1 })
  expect(await fan.next('joined')).toMatchObject({ player: null, rules: 'raid', state: { hp: 200 } })
  expect(await fan.next('watching')).toMatchObject({ delayMs: 0, event: 'spring' })
  unpayable.add('ann')
  const ann = await fleet.join(id, 'ann')
  await ann.act(1)
  await expect.poll(() => stateOf(fan).hp).toBe(100)
  await ann.act(2)
  expect((await fan.next('ended')).outcome.winner).toBe('ann')
  expect(stateOf(fan)).toEqual((await fleet.battle(id)).state)
  const pending = [{ player: 'ann', items: [GEM], paid: false }]
  expect((await fan.next('rewards')).rewards).toEqual(pending)
  expect((await (await watch(fleet, id)).next('rewards')).rewards).toEqual(pending)

  unpayable.clear()
  expect((await fan.next('paid')).players).toEqual(['ann'])
  expect(await fleet.inventory('ann')).toEqual([GEM])
  const late = await watch(fleet, id, { node: 1 })
  expect((await late.next('rewards')).rewards).toEqual([{ ...pending[0], paid: true }])
  expect(late.messages.map(({ type }) => type)).toEqual(['joined', 'watching', 'ended', 'rewards'])
})

test('a crowd that arrives in mid-battle all ends on the same state, in both encodings', async () => {
  const id = await fleet.create(flatRaid({ hp: 3000 }))
  const ticket = await spectatorTicket(fleet)
  const bea = await fleet.player(id, 'bea')
  const crowd = []
  for (let hit = 0; hit < 30; hit++) {
    for (const encoding of ['json', 'compact', 'json', 'compact'] as const)
      crowd.push(new BattleWatcher({ url: fleet.urlOf(0), battle: id, ticket, encoding }))
    await crowd.at(-1).ready
    await bea.act(ATTACK)
  }
  const outcomes = await Promise.all(crowd.map((fan) => fan.ended))
  const { state, outcome } = await fleet.battle(id)
  expect(outcomes).toEqual(crowd.map(() => outcome))
  for (const fan of crowd) expect(fan.state).toEqual(state)
  await expect.poll(() => crowd.every((fan) => fan.rewards?.[0].paid)).toBe(true)
  for (const fan of crowd) fan.close()
})

test('a ranking that throws leaves the roster unranked until the outcome, and the battle running', async () => {
  const id = await fleet.create({ ...flatRaid({ hp: 200 }), rules: 'misranked' })
  const fan = new BattleWatcher({
    url: fleet.urlOf(1),
    battle: id,
    ticket: await spectatorTicket(fleet),
    details: true,
  })
  const gus = await fleet.player(id, 'gus', { claims: { name: 'Gus' } })
  await gus.act(ATTACK)
  const entry = { id: 'gus', name: 'Gus', team: null, kicked: false }
  await expect.poll(() => fan.roster).toEqual([{ ...entry, rank: null, contribution: null }])
  await gus.act(ATTACK)
  await fan.ended
  expect(fan.roster).toEqual([{ ...entry, rank: 1, contribution: 200 }])
  fan.close()
})

test('ticks come no faster than the setting, and each holds all that changed', async () => {
  const node = await fleet.addNode({ spectatorTickMs: 500 })
  const id = await fleet.create(flatRaid({ hp: 10_000 }))
  const startedAt = performance.now()
  const fan = await watch(fleet, id, { node })
  await fan.next('joined')
  const cy = await fleet.join(id, 'cy')
  for (let seq = 1; seq <= 30; seq++) await cy.act(seq)
  await expect.poll(() => stateOf(fan).hp).toBe(7000)
  expect(fan.all('tick').length).toBeLessThanOrEqual((performance.now() - startedAt) / 490)
})

test('watching writes nothing to the log, and the clock runs though the log is still', async () => {
  const id = await fleet.create({ ...flatRaid(), startsAt: new Date(Date.now() + 3_600_000).toISOString() })
  const fan = await watch(fleet, id)
  const { clock } = await fan.next('joined')
  await fan.next('clock')
  await expect
    .poll(async () => (await (await watch(fleet, id)).next('clock')).clock.timeMs)
    .toBeGreaterThan(clock.timeMs + 300)
  expect(await fleet.everywhere('SELECT position FROM lasthit_segments WHERE battle_id = ?', [id])).toEqual(
    [],
  )
})

test('no seed, config, stats or fault reaches a spectator, in the feed or the lobby', async () => {
  const id = await fleet.create({
    ...flatRaid({ counter: { afterMs: 100, damage: 717_171 } }),
    rules: 'faulty',
  })
  const [fan, lobby] = [await watch(fleet, id), await knock(fleet, '/v1/lobby')]
  await fan.next('joined')
  const dee = await fleet.join(id, 'dee', { claims: { stats: { attack: 1, defense: 828_282 } } })
  await expect.poll(() => stateOf(fan).players.length).toBe(1)
  dee.send({ type: 'act', seq: 1, action: ATTACK })
  expect(await fan.refusal()).toEqual({ code: 'battle_parked', closeCode: 4502 })
  await lobby.next('lobby', ({ battles }) => battles.some((one) => one.id === id && one.status === 'parked'))

  const [row] = await fleet.everywhere('SELECT definition, parked_reason FROM lasthit_battles WHERE id = ?', [
    id,
  ])
  expect(row.parked_reason).toContain('hidden fault')
  const heard = JSON.stringify([fan.messages, lobby.messages])
  for (const secret of [JSON.parse(row.definition).seed, '717171', '828282', 'hidden fault', 'critChance'])
    expect(heard).not.toContain(secret)
})

test('a pause stops a spectator’s clock, and a void ends a parked battle for one who kept trying', async () => {
  const id = await fleet.create({ ...flatRaid({ counter: { afterMs: 100 } }), rules: 'faulty' })
  const order = (kind) =>
    fleet.api(
      'POST',
      `/v1/battles/${id}/${kind}`,
      { reason: 'a test' },
      { headers: { 'idempotency-key': kind } },
    )
  const fan = new BattleWatcher({ url: fleet.urlOf(1), battle: id, ticket: await spectatorTicket(fleet) })
  await fan.ready
  await order('pause')
  await expect.poll(() => fan.clock).toEqual((await fleet.battle(id)).clock)
  await order('resume')
  await (await fleet.join(id, 'flo')).act(1)
  await expect.poll(() => fan.setback?.code).toBe('battle_parked')
  await order('void')
  expect(await fan.ended).toEqual({ reason: 'void', winner: null, winningTeam: null })
  fan.close()
})

describe('who may watch', () => {
  const UNAUTHORIZED = { code: 'unauthorized', closeCode: 4401 }

  test('a ticket for one battle opens that battle, and neither another nor the lobby', async () => {
    const [id, other] = [await fleet.create(), await fleet.create()]
    const token = await spectatorTicket(fleet, { battle: id })
    await (await watch(fleet, id, { token })).next('joined')
    expect(await (await watch(fleet, other, { token })).refusal()).toEqual(UNAUTHORIZED)
    expect(await (await knock(fleet, '/v1/lobby', { token })).refusal()).toEqual(UNAUTHORIZED)
  })

  test('a player’s ticket, or none, opens only a public feed', async () => {
    const id = await fleet.create()
    const node = await fleet.addNode({ publicSpectators: true })
    for (const token of [null, await fleet.ticket('ann')]) {
      for (const [path, first] of [
        [`/v1/watch?battle=${id}`, 'joined'],
        ['/v1/lobby', 'lobby'],
      ]) {
        expect(await (await knock(fleet, path, { token })).refusal()).toEqual(UNAUTHORIZED)
        await (await knock(fleet, path, { token, node })).next(first)
      }
    }
  })

  test('an unknown battle and an action are refused for good', async () => {
    expect(await (await watch(fleet, 'nowhere')).refusal()).toEqual({
      code: 'battle_not_found',
      closeCode: 4404,
    })
    const fan = await watch(fleet, await fleet.create())
    await fan.next('joined')
    fan.send({ type: 'act', seq: 1, action: ATTACK })
    expect(await fan.refusal()).toEqual({ code: 'bad_message', closeCode: 4400 })
  })

  test('spectators get half of a node’s sockets, and players still get in', async () => {
    const node = await fleet.addNode({ connectionsPerNode: 4 })
    const id = await fleet.create()
    const fan = await watch(fleet, id, { node })
    await fan.next('joined')
    await (await knock(fleet, '/v1/lobby', { node })).next('lobby')
    expect(await (await fetch(`${node.url}/metrics`)).text()).toContain('lasthit_sockets{role="spectator"} 2')
    expect((await (await watch(fleet, id, { node })).refusal()).code).toBe('node_full')
    await fleet.join(id, 'eve', { node })
    fan.close()
    await expect.poll(async () => (await watch(fleet, id, { node })).next('joined')).toBeDefined()
  })

  test('sockets that show no ticket keep no spectator out', async () => {
    const node = await fleet.addNode({ connectionsPerNode: 4, joinTimeoutMs: 60_000 })
    const id = await fleet.create()
    for (const path of ['/v1/lobby', `/v1/watch?battle=${id}`]) await fleet.connect(path, node)
    expect(await (await watch(fleet, id, { node })).next('joined')).toMatchObject({ rules: 'raid' })
  })
})
