import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest'
import { SendScheduler } from '../../src/battle/connections/send-scheduler.js'
import { Ticker } from '../../src/battle/connections/ticker.js'
import { Peer } from '../../src/gateway/peer.js'
import { metricOf } from '../fleet/fight.js'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'
import { CALM, feignLoad, OVERLOADED } from '../support/load.js'

vi.mock('../../src/runtime/load-meter.js', () => ({ meterLoad: vi.fn(() => () => {}) }))

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet()
})
afterEach(() => void vi.restoreAllMocks())
afterAll(() => fleet.stop())

const put = (id, body) => fleet.api('PUT', `/v1/battles/${id}`, body)

test('a full node turns new battles away until the load passes, and those that it has go on to their end', async () => {
  const [node] = fleet.nodes
  const [running, unplayed] = [await fleet.create(flatRaid({ hp: 100 })), await fleet.create()]
  const ann = await fleet.player(running, 'ann', { attack: 1 })
  await feignLoad(OVERLOADED, 6, async () => void (await ann.act(ATTACK)))
  expect(await metricOf(node, 'node_full ')).toBe(1)
  expect(await metricOf(node, 'least_tick_seconds')).toBe(0.18)
  expect(await fleet.api('GET', '/readyz')).toEqual({ status: 200, body: { status: 'ready', full: true } })

  const id = uniqueId()
  expect(await put(id, flatRaid())).toMatchObject({ status: 503, body: { error: { code: 'node_full' } } })
  expect((await put(running, flatRaid({ hp: 100 }))).status).toBe(200)
  expect((await fleet.battle(unplayed)).status).toBe('active')
  expect(await (await fleet.knock(unplayed, 'cy')).refusal()).toEqual({ code: 'node_full', closeCode: 4503 })
  const patient = fleet.player(unplayed, 'dee')
  await expect.poll(() => metricOf(node, 'node_full_refusals_total')).toBeGreaterThan(2)

  const bob = await fleet.join(running, 'bob')
  await bob.act(1)
  expect(await bob.next('granted')).toMatchObject({ items: [GEM] })

  await feignLoad(CALM, 6)
  expect(await (await patient).act(ATTACK)).toMatchObject({ result: { damage: 100 } })
  expect((await put(id, flatRaid())).status).toBe(201)
  expect(await metricOf(node, 'node_full ')).toBe(0)
  expect(await metricOf(node, 'least_tick_seconds')).toBe(0.02)
  expect(fleet.logs.filter(({ err }) => err)).toEqual([])
})

test('a full node takes back a player whose battle was played on another, and tells anyone an outcome', async ({
  onTestFinished,
}) => {
  const [battle, won] = [await fleet.create(), await fleet.create(flatRaid({ hp: 100 }))]
  for (const id of [battle, won]) await (await fleet.join(id, 'ann')).act(1)
  const node = await fleet.addNode()
  onTestFinished(() => node.close())
  const busy = await fleet.player(await fleet.create(flatRaid({ hp: 1e9 })), 'cy', { node })
  await feignLoad(OVERLOADED, 6, async () => void (await busy.act(ATTACK)))
  busy.close()

  expect(await (await fleet.knock(battle, 'bob', { node })).refusal()).toMatchObject({ code: 'node_full' })
  expect((await (await fleet.join(battle, 'ann', { node })).act(2)).result.damage).toBe(100)
  expect((await (await fleet.knock(won, 'bob', { node })).next('ended')).outcome.winner).toBe('ann')
})

test('an ack does not wait for others’ ticks, and passes nothing that was meant for its own player', async () => {
  const battle = await fleet.create(flatRaid({ hp: 200, cooldownMs: 60_000 }))
  const [ann, bob, idle] = await Promise.all(['ann', 'bob', 'idle'].map((id) => fleet.join(battle, id)))
  const slices = vi.spyOn(SendScheduler.prototype, 'sendInSlices').mockImplementation(() => {})
  const ticks = vi.spyOn(Ticker.prototype, 'next')
  const story = ({ messages }) =>
    messages.flatMap(({ type, changes }) => {
      if (type === 'tick') return changes.filter(({ path }) => path === '/hp').map(({ json }) => `hp ${json}`)
      return ['heartbeat', 'waiting', 'clock'].includes(type) ? [] : type
    })

  await ann.act(1)
  await expect.poll(() => ticks.mock.lastCall?.[1]).toMatchObject({ hp: 100 })
  await bob.act(1)
  expect(story(bob).slice(0, 3)).toEqual(['joined', 'hp 100', 'ack'])
  expect(story(idle)).toEqual(['joined'])

  const held = slices.mock.calls.flatMap(([senders]) => senders)
  slices.mockRestore()
  for (const sender of held) sender.write()
  await Promise.all([bob.next('granted'), ann.next('ended'), idle.next('ended')])
  expect(story(ann)).toEqual(['joined', 'ack', 'hp 100', 'private', 'hp 0', 'ended'])
  expect(story(bob)).toEqual(['joined', 'hp 100', 'ack', 'hp 0', 'private', 'ended', 'granted'])
  expect(story(idle)).toEqual(['joined', 'hp 100', 'hp 0', 'ended'])
})

test('players who each have a private view share one encoding of a tick', async () => {
  const battle = await fleet.create(flatRaid({ cooldownMs: 60_000 }))
  const players = await Promise.all(['ann', 'bob', 'cy'].map((id) => fleet.join(battle, id)))
  const send = vi.spyOn(Peer.prototype, 'send')
  const isHit = ({ changes }) => changes.some(({ path, json }) => path === '/hp' && json === '900')
  await players[0].act(1)
  await Promise.all([players[0].next('private'), ...players.map((player) => player.next('tick', isHit))])

  const ticks = send.mock.calls
    .flatMap(([frames]) => frames)
    .filter(({ payload }) => `${payload}`.includes('{"path":"/hp","json":"900"}'))
  expect([ticks.length, new Set(ticks).size]).toEqual([3, 1])
})

test('a battle takes a tickMs within bounds, which is part of its request', async () => {
  const id = uniqueId()
  expect(await put(id, { ...flatRaid(), tickMs: 200 })).toMatchObject({ status: 201, body: { tickMs: 200 } })
  expect((await put(id, { ...flatRaid(), tickMs: 200 })).status).toBe(200)
  expect((await put(id, flatRaid())).status).toBe(409)
  expect((await put(uniqueId(), flatRaid())).body.tickMs).toBe(50)
  for (const tickMs of [0, 19, 1001, 50.5, '200'])
    expect(await put(uniqueId(), { ...flatRaid(), tickMs })).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining('tickMs') } },
    })
})

test('a battle ticks no faster than its tickMs', async () => {
  const ann = await fleet.join(await fleet.create({ ...flatRaid(), tickMs: 1000 }), 'ann', { attack: 1 })
  const startedAt = performance.now()
  for (let seq = 1; seq <= 10; seq++) await ann.act(seq)
  await ann.next('tick', ({ changes }) => changes.some(({ json }) => json === '990'))
  expect(ann.all('tick').length).toBeLessThanOrEqual(1 + (performance.now() - startedAt) / 700)
})
