import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import {
  idOn,
  paidInFull,
  parkedBattle,
  rowOf,
  startBreakableFleet,
  until,
  wellBeforeDeadline,
} from '../support/desk.js'
import { flatRaid, uniqueId } from '../support/fleet.js'

const READ_ONLY = 'a-key-for-support-staff'
const reason = 'a test'
let fleet: Awaited<ReturnType<typeof startBreakableFleet>>

const order = (battle, kind, body = {}, how = {}) =>
  fleet.api('POST', `/v1/battles/${battle}/${kind}`, { reason, ...body }, how)
const ordersOf = async (battle) => (await fleet.api('GET', `/v1/battles/${battle}/replay`)).body.orders
const codeOf = ({ status, body }) => `${status} ${body.error?.code}`

function useFleet() {
  beforeAll(async () => {
    fleet = await startBreakableFleet({ nodes: 2, options: { readOnlyApiKey: READ_ONLY } })
  })
  afterAll(() => fleet.stop())
}

describe('an operator', () => {
  useFleet()

  test.concurrent('pauses a battle, and its old deadline does not fire', async () => {
    const { attended, empty, paused, durationMs } = await wellBeforeDeadline(async (durationMs) => {
      const [attended, empty] = await Promise.all([1, 2].map(() => fleet.create(flatRaid({ durationMs }))))
      const [paused] = await Promise.all([order(attended, 'pause'), order(empty, 'pause')])
      return { attended, empty, paused }
    })
    expect(paused.body).toMatchObject({ clock: { paused: true }, pausedFor: ['operator'] })
    const socket = await fleet.join(attended, 'a', { node: 1 })
    // A later battle of the same length, left to its job, shows that the nodes have been past the old deadline.
    await paidInFull(fleet, await fleet.create(flatRaid({ durationMs })))

    expect((await socket.act(1)).error.code).toBe('paused')
    expect(await fleet.battle(attended, 1)).toMatchObject({ status: 'active', clock: paused.body.clock })
    expect(await fleet.battle(empty, 1)).toMatchObject({ status: 'active', outcome: null })

    const resumedAt = Date.now()
    const [resumed] = await Promise.all([order(attended, 'resume'), order(empty, 'resume')])
    expect(resumed.body.pausedFor).toEqual([])
    expect((await socket.next('ended')).outcome.reason).toBe('timeout')
    expect(Date.now() - resumedAt).toBeGreaterThanOrEqual(durationMs - paused.body.clock.timeMs)
    await paidInFull(fleet, empty)
  })

  test.concurrent('extends a battle once for each idempotency key, on whichever node', async () => {
    const battle = await fleet.create()
    const headers = { 'idempotency-key': 'k' }
    const extend = (byMs, how) => order(battle, 'extend', { byMs }, how)
    await Promise.all([extend(5000, { headers }), extend(5000, { headers, node: 1 })])
    expect(codeOf(await extend(6000, { headers }))).toBe('409 key_conflict')
    expect((await extend(1)).body.clock.deadlineMs).toBe(605_001)
    expect(codeOf(await extend(7 * 86_400_000))).toBe('409 too_long')
    expect(await ordersOf(battle)).toMatchObject([
      { byMs: 5000, reason },
      { byMs: 1 },
      { refused: 'too_long' },
    ])
  })

  test.concurrent('cancels a battle, which pays nothing and takes no more orders', async () => {
    const battle = await fleet.create(flatRaid({ rewards: { consolation: [{ item: 'coin', amount: 1 }] } }))
    const socket = await fleet.join(battle, 'a', { node: 1 })
    await socket.act(1)
    const cancel = () => order(battle, 'cancel', {}, { headers: { 'idempotency-key': 'c' } })
    expect((await cancel()).status).toBe(200)
    expect((await socket.next('ended')).outcome).toMatchObject({ reason: 'cancelled', winner: null })
    await paidInFull(fleet, battle)
    expect(await fleet.ledgerOf(battle)).toEqual([])
    expect((await cancel()).body.status).toBe('ended')
    expect(codeOf(await order(battle, 'pause'))).toBe('409 battle_over')
    expect(fleet.logs).toContainEqual(expect.objectContaining({ battle, kind: 'cancel', reason }))
  })

  test.concurrent('kicks a player off another node, for good', async () => {
    const battle = await fleet.create()
    const socket = await fleet.join(battle, 'cheat', { node: 1 })
    expect((await order(battle, 'kick', { player: 'cheat' })).status).toBe(200)
    expect((await socket.refusal()).code).toBe('kicked')
    expect((await (await fleet.knock(battle, 'cheat')).refusal()).code).toBe('kicked')
    expect(codeOf(await order(battle, 'kick', { player: 'nobody' }))).toBe('404 player_not_found')
    expect(fleet.logs).toContainEqual(expect.objectContaining({ battle, player: 'cheat', kind: 'kick' }))
  })

  test.concurrent('lists a parked battle and voids it once, from two nodes at a time', async () => {
    const battle = await parkedBattle(fleet)
    const parked = async () => (await fleet.api('GET', '/v1/battles?status=parked')).body.battles
    expect(await parked()).toMatchObject([{ id: battle, parkedReason: 'the bell is jammed' }])
    expect(codeOf(await order(battle, 'cancel'))).toBe('409 battle_parked')
    for (const { body } of await Promise.all([0, 1].map((node) => order(battle, 'void', {}, { node }))))
      expect(body).toMatchObject({ status: 'ended', outcome: { reason: 'void', winner: null } })
    expect(await ordersOf(battle)).toMatchObject([{ kind: 'void', reason }])
    await paidInFull(fleet, battle)
    expect(await parked()).toEqual([])
    expect((await (await fleet.join(battle, 'a')).next('ended')).outcome.reason).toBe('void')
    expect(await fleet.breaches()).toEqual([])
  })

  test.concurrent('can’t void a healthy battle, or give an order with no reason', async () => {
    const battle = await fleet.create()
    expect(codeOf(await order(battle, 'void'))).toBe('409 not_parked')
    expect(codeOf(await order(battle, 'pause', { reason: undefined }))).toBe('400 bad_request')
    expect(codeOf(await order(battle, 'pause', { kind: 'void' }))).toBe('400 bad_request')
    expect(codeOf(await order(uniqueId(), 'pause'))).toBe('404 battle_not_found')
    expect(await ordersOf(battle)).toEqual([])
    await (await fleet.join(battle, 'a', { attack: 1000 })).act(1)
    await paidInFull(fleet, battle)
    expect(codeOf(await order(battle, 'void'))).toBe('409 battle_over')
  })

  test.concurrent('with the read-only key can look, and can’t act', async () => {
    const battle = await fleet.create()
    const how = { headers: { authorization: `Bearer ${READ_ONLY}` } }
    for (const path of ['/v1/players/a/explain', `/v1/battles/${battle}/replay`, '/v1/battles?status=parked'])
      expect((await fleet.api('GET', path, undefined, how)).status).toBe(200)
    expect(codeOf(await order(battle, 'cancel', {}, how))).toBe('403 forbidden')
    expect(codeOf(await fleet.api('POST', '/v1/maintenance/pause', { reason }, how))).toBe('403 forbidden')
  })
})

describe('maintenance', () => {
  useFleet()
  const all = async (kind, body = {}) =>
    (await fleet.api('POST', `/v1/maintenance/${kind}`, { reason, ...body })).body
  const pausedAmong = async (ids) =>
    Promise.all(ids.map(async (id) => (await fleet.battle(id, 1)).clock.paused))
  const createOn = (shard, request = flatRaid()) => fleet.create(request, { id: idOn(fleet, shard) })
  let battles: string[]

  test('pauses the battles of every shard, and resumes only those that have no other pause', async () => {
    battles = await Promise.all([createOn(0), createOn(1), createOn(0), createOn(1)])
    const [, , before, during] = battles
    await order(before, 'pause')
    expect(await all('pause')).toMatchObject({ complete: true, changed: 4 })
    expect(await all('pause')).toMatchObject({ complete: true, changed: 0, unchanged: 4 })
    expect((await order(during, 'pause')).body.pausedFor).toEqual(['maintenance', 'operator'])
    expect(await pausedAmong(battles)).toEqual([true, true, true, true])

    expect((await all('resume')).stillPaused.sort()).toEqual([before, during].sort())
    expect(await pausedAmong(battles)).toEqual([false, false, true, true])
    expect(await ordersOf(battles[0])).toMatchObject([
      { kind: 'pause', maintenance: true, reason },
      { kind: 'resume', maintenance: true, reason },
    ])
  })

  test('reports the shard and the battle that it could not reach, and finishes when asked again', async () => {
    const parked = await parkedBattle(fleet, { id: idOn(fleet, 0) })
    fleet.proxy.refuse()
    expect(await all('pause')).toMatchObject({
      complete: false,
      changed: 2,
      failed: [{ battle: parked, code: 'battle_parked' }],
      unavailableShards: [{ shard: 1 }],
    })
    await fleet.proxy.resume()
    await order(parked, 'void')
    await until(async () => (await all('pause')).complete)
    expect(await pausedAmong(battles)).toEqual([true, true, true, true])
  })

  test('can leave a later battle its starting time', async () => {
    await all('resume')
    const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString()
    const [soon, later] = await Promise.all(
      [1, 9].map((hours) => createOn(0, { ...flatRaid(), startsAt: inHours(hours) })),
    )
    await all('pause', { startsBefore: inHours(2) })
    expect(await pausedAmong([soon, later])).toEqual([true, false])
    expect((await rowOf(fleet, soon)).due_at).toBeNull()
  })
})
