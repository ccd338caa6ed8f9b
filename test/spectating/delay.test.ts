import { afterAll, beforeAll, expect, test } from 'vitest'
import { clanBoss } from '../../examples/clan-boss/clan-boss.js'
import { fetchChart, fetchReplay } from '../../src/client/index.js'
import { Fold } from '../../src/engine/fold.js'
import { Lag } from '../../src/features/spectating/lag.js'
import { raid } from '../../src/rules/raid/raid.js'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'
import { faultyRaid, knock, order, stateOf, watch } from './support.js'

const DELAY_MS = 1500
const HOUR_MS = 3_600_000
const [PRESENT, DELAYED, AN_HOUR_BEHIND] = [0, 1, 2]

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({
    options: { spectatorTickMs: 50, publicSpectators: true, rules: [clanBoss, faultyRaid] },
  })
  await fleet.addNode({ spectatorDelayMs: DELAY_MS })
  await fleet.addNode({ spectatorDelayMs: HOUR_MS })
})
afterAll(() => fleet.stop())

const entryOf = (message, id) => message.battles.find((battle) => battle.id === id)

/** Gives the battle a checkpoint of its present state, which a delayed feed must pass over. */
async function checkpoint(id) {
  const sql = (text, ...values) => fleet.sql(fleet.shardOf(id), text, [id, ...values])
  const [{ definition }] = await sql('SELECT definition FROM lasthit_battles WHERE id = ?')
  const fold = new Fold(raid, JSON.parse(definition))
  for (const { body } of await sql('SELECT body FROM lasthit_segments WHERE battle_id = ? ORDER BY position'))
    fold.apply(body)
  await sql('REPLACE INTO lasthit_checkpoints VALUES (?, ?, ?, ?)', fold.position, fold.hash(), fold.save())
}

test('nothing of a hit, the ending or its rewards arrives before the delay is up, by any way', async () => {
  const event = uniqueId('event')
  const id = await fleet.create({ ...flatRaid({ hp: 200 }), event })
  const [fan, lobby] = [
    await watch(fleet, id, { node: DELAYED }),
    await knock(fleet, '/v1/lobby', { node: DELAYED }),
  ]
  const when = (promise) => promise.then(() => Date.now())
  const listed = (matches) => when(lobby.next('lobby', (message) => matches(entryOf(message, id), message)))
  await listed((entry) => entry)
  const ann = await fleet.join(id, 'ann')

  const hitAt = Date.now()
  const ofHit = [
    when(fan.next('tick', ({ changes }) => changes.some(({ path }) => path === '/hp'))),
    listed((entry) => entry?.figures && entry.figures.hp < 200),
  ]
  await ann.act(1)
  for (const at of await Promise.all(ofHit)) expect(at - hitAt).toBeGreaterThanOrEqual(DELAY_MS)

  const killAt = Date.now()
  const ofKill = [
    when(fan.next('ended')),
    when(fan.next('paid')),
    listed((entry) => entry?.status === 'ended'),
    listed((_, { rankings }) => rankings.some((one) => one.event === event && one.players.length > 0)),
    when(expect.poll(() => fetchReplay({ url: fleet.urlOf(DELAYED), battle: id })).toBeDefined()),
  ]
  await ann.act(2)
  for (const at of await Promise.all(ofKill)) expect(at - killAt).toBeGreaterThanOrEqual(DELAY_MS)
  expect(stateOf(fan)).toEqual((await fleet.battle(id)).state)

  await fleet.api('PUT', '/v1/players/ann/ledger/1/reversal', { reason: 'cheated' })
  await fleet.tables.damage(
    `UPDATE lasthit_ledger SET created_at = created_at + ? WHERE source_kind = 'reversal'`,
    [HOUR_MS],
  )
  expect(await fleet.inventory('ann')).toEqual([])
  await fleet.tables.setPaidAt(id, Date.now() + HOUR_MS)
  const late = await watch(fleet, id, { node: await fleet.addNode({ spectatorDelayMs: DELAY_MS }) })
  expect((await late.next('rewards')).rewards).toEqual([{ player: 'ann', items: [GEM], paid: false }])
})

test('a battle that was won within the delay looks untouched to whoever comes now', async () => {
  const id = await fleet.create({ ...flatRaid({ hp: 100 }), event: 'secret' })
  await (await fleet.join(id, 'winnie')).act(1)
  await expect.poll(async () => (await fleet.battle(id)).status).toBe('ended')
  await (await knock(fleet, '/v1/lobby', { node: PRESENT })).next('lobby', ({ rankings }) =>
    rankings.some(({ players }) => players[0]?.id === 'winnie'),
  )
  await checkpoint(id)
  const young = await fleet.create()
  await fleet.tables.ageCreation(id, 2 * HOUR_MS)

  const fan = await watch(fleet, `${id}&details=1`, { node: AN_HOUR_BEHIND })
  expect(await fan.next('joined')).toMatchObject({ position: 0, state: { hp: 100, players: [] } })
  expect((await fan.next('clock')).clock.timeMs).toBeLessThan(-HOUR_MS / 2)
  const hall = await knock(fleet, '/v1/lobby', { node: AN_HOUR_BEHIND })
  // Rankings are read for the message after.
  await hall.next('lobby')
  const lobby = await hall.next('lobby')
  expect(entryOf(lobby, id)).toMatchObject({ figures: null, outcome: null, winnerName: null })
  expect(entryOf(lobby, young)).toBeUndefined()
  const refusalOf = (battle) =>
    fetchReplay({ url: fleet.urlOf(AN_HOUR_BEHIND), battle }).catch((error) => error)
  expect(await refusalOf(id)).toMatchObject({
    code: 'battle_not_ended',
    message: (await refusalOf(young)).message,
  })
  const chart = await fetchChart({ url: fleet.urlOf(AN_HOUR_BEHIND), battle: id })
  expect(chart.map(({ numbers }) => numbers.hp)).toEqual([100])
  const search = await knock(fleet, '/v1/lobby?search=winnie', { node: AN_HOUR_BEHIND })
  expect((await search.next('lobby')).battles).toEqual([])
  expect(JSON.stringify([fan.messages, lobby])).not.toMatch(/winnie|ended/)
})

test('a battle that was parked or declared void within the delay looks untouched as well', async () => {
  const id = await fleet.create({ ...flatRaid({ counter: { afterMs: 100 } }), rules: 'faulty' })
  const flo = await fleet.join(id, 'flo')
  flo.send({ type: 'act', seq: 1, action: ATTACK })
  const search = (node) => knock(fleet, `/v1/lobby?search=${id}`, { node })
  await (await search(PRESENT)).next('lobby', (message) => entryOf(message, id)?.status === 'parked')
  await fleet.tables.ageCreation(id, 2 * HOUR_MS)
  expect(entryOf(await (await search(AN_HOUR_BEHIND)).next('lobby'), id).status).toBe('scheduled')

  await order(fleet, id, 'void')
  const chartOn = (node) => fetchChart({ url: fleet.urlOf(node), battle: id })
  expect(await chartOn(PRESENT)).toEqual([])
  expect((await chartOn(AN_HOUR_BEHIND)).map(({ numbers }) => numbers.hp)).toEqual([1000])
})

test('a delayed wall is not sent to a battle that has resumed, while it would still show the pause', async () => {
  const id = await fleet.create()
  await fleet.join(id, 'gus')
  await order(fleet, id, 'pause')
  const list = (query) => knock(fleet, `/v1/lobby?search=${id}${query}`, { node: DELAYED })
  await (await list('')).next('lobby', (message) => entryOf(message, id)?.figures?.clock.paused)
  await order(fleet, id, 'resume')
  const wall = await (await list('&fought=1')).next('lobby', (message) => entryOf(message, id))
  expect(entryOf(wall, id).figures.clock.paused).toBe(false)
})

test('a search by boss follows the delayed name, and not the present one', async () => {
  const bosses = ['Wyvern', 'Kraken'].map((name) => ({ name, hp: 100 }))
  const id = await fleet.create({ rules: 'clan-boss', config: { bosses } })
  const search = (name) => knock(fleet, `/v1/lobby?search=${name}&by=boss`, { node: DELAYED })
  const [first, second] = [await search('wyvern'), await search('kraken')]
  await first.next('lobby', (message) => entryOf(message, id))
  await second.next('lobby')
  const ann = await fleet.player(id, 'ann')
  const felledAt = Date.now()
  const lists = (socket) => entryOf(socket.all('lobby').at(-1), id) !== undefined
  const times = [
    expect.poll(() => lists(first)).toBe(false),
    expect.poll(() => lists(second)).toBe(true),
  ].map((change) => change.then(() => Date.now()))
  await ann.act({ type: 'attack', boss: 0 })
  await order(fleet, id, 'pause')
  for (const at of await Promise.all(times)) expect(at - felledAt).toBeGreaterThanOrEqual(DELAY_MS)
})

test('a lag gives the newest value that is old enough, and none from an earlier visit', () => {
  const lag = new Lag(3000)
  const shown = [0, 1000, 2999, 3000, 4500, 60_000, 63_000].map((now) => lag.pass(`at ${now}`, now))
  expect(shown).toEqual([null, null, null, 'at 0', 'at 1000', null, 'at 60000'])
})
