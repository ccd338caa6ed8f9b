import { createConnection } from 'mysql2/promise'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { idOn, paidInFull, until } from '../support/desk.js'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'

const reason = 'for staff alone'
const message = 'メンテナンス中 <b>until 5</b>'
let fleet: Fleet

const order = async (kind, body = {}) =>
  (await fleet.api('POST', `/v1/maintenance/${kind}`, { reason, ...body })).body
const state = async () => (await fleet.api('GET', '/v1/maintenance', undefined, { node: 1 })).body
const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString()

beforeAll(async () => {
  fleet = await startFleet({ nodes: 2 })
})
afterEach(() => order('resume'))
afterAll(() => fleet.stop())

test('any node tells the state, and a new message leaves its start as it was', async () => {
  const off = { active: false, message: null, since: null, startsBefore: null, partial: false }
  expect(await state()).toMatchObject(off)
  const startsBefore = inHours(2)
  await order('pause', { startsBefore })
  const { since } = await state()
  await order('pause', { startsBefore, message })
  expect(await state()).toMatchObject({ active: true, message, since, startsBefore, partial: false })
  await order('resume')
  expect(await state()).toMatchObject(off)
})

test('players and spectators get each message, and never the reason', async () => {
  const battle = await fleet.create()
  const player = await fleet.player(battle, 'a', { node: 1 })
  const spectator = await fleet.connect(`/v1/watch?battle=${battle}`)
  spectator.send({ type: 'join', token: await fleet.ticket('fan', { role: 'spectator' }) })
  await spectator.next('joined')
  for (const text of [undefined, message, 'Until 6.']) {
    expect((await order('pause', { message: text })).changed).toBeGreaterThan(0)
    await expect.poll(() => player.clock.maintenance).toEqual({ message: text ?? null })
  }
  await until(() => spectator.messages.some(({ clock }) => clock?.maintenance?.message === 'Until 6.'))
  expect(JSON.stringify(spectator.messages)).not.toContain(reason)
  await order('resume')
  await expect.poll(() => player.clock).not.toHaveProperty('maintenance')
})

test('a battle created during it is paused from its first moment, and is played after the resume', async () => {
  await order('pause', { message, startsBefore: inHours(2) })
  const later = await fleet.create({ ...flatRaid(), startsAt: inHours(9) })
  expect((await fleet.battle(later)).clock.paused).toBe(false)
  const battles = [idOn(fleet, 0), idOn(fleet, 1)]
  const players = []
  for (const id of battles) {
    await fleet.create(flatRaid(), { id, node: 1 })
    const player = await fleet.player(id, uniqueId('p'), { attack: 1000 })
    expect((await player.act(ATTACK)).error.code).toBe('paused')
    expect(player.clock).toEqual({ timeMs: 0, deadlineMs: 600_000, paused: true, maintenance: { message } })
    players.push(player)
  }

  await order('resume')
  for (const [index, id] of battles.entries()) {
    expect((await players[index].act(ATTACK)).result.damage).toBe(1000)
    await paidInFull(fleet, id)
    expect(await fleet.ledgerOf(id)).toMatchObject([GEM])
  }
  await fleet.tables.untilRanked()
  expect(await fleet.breaches()).toEqual([])
})

test('it holds for battles that are not scheduled when it has run past startsBefore', async () => {
  const startsBefore = inHours(-1)
  await order('pause', { startsBefore })
  const battle = await fleet.create()
  expect((await fleet.battle(battle)).clock.maintenance).toEqual({ message: null })
  await order('pause', { startsBefore, message })
  expect((await fleet.battle(battle)).clock.maintenance).toEqual({ message })
})

test('a battle whose creation is under way when it begins is paused too', async () => {
  const id = idOn(fleet, 0)
  const isRunning = async (start) => {
    const query = 'SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE ?'
    return (await fleet.sql(0, query, [`${start}%`])).length > 0
  }
  // The creation has read the state, and waits here before it commits.
  const blocker = await createConnection(fleet.settings.mysqlUrls[0])
  await blocker.query('LOCK TABLES lasthit_listings READ')
  const created = until(async () => (await fleet.api('PUT', `/v1/battles/${id}`, flatRaid())).status < 300)
  await until(() => isRunning('insert into `lasthit_listings`'))
  let isOn = false
  const paused = until(async () => (await order('pause')).complete).then(() => (isOn = true))
  await until(async () => isOn || (await isRunning('update `lasthit_maintenance`')))
  await blocker.end()
  await Promise.all([created, paused])
  expect((await fleet.battle(id)).clock.paused).toBe(true)
})
