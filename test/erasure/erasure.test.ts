import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { raid } from '../../src/rules/index.js'
import { eventOn, FLAT_WAR, HOUR_MS, iso, makeGuilds } from '../events/support.js'
import { startReceiver } from '../format-1/receiver.js'
import { callsOn } from '../ledger/calls.js'
import { knock, order, spectatorTicket, staged, stateOf, untilEnded, watch } from '../spectating/support.js'
import { idOn, rowOf } from '../support/desk.js'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet } from '../support/fleet.js'
import {
  columnsWith,
  diary,
  erase,
  erasureOf,
  hurry,
  redisKeysWith,
  routesWith,
  somebody,
  until,
  untilErased,
} from './support.js'

const COIN = { item: 'coin', amount: 7 }
const RAID = flatRaid({ hp: 300, rewards: { winner: [GEM], participation: [COIN] } })
/** It keeps the raid's hook, which fails on this view. */
const reskinned = { ...raid, name: 'reskinned', view: (state) => ({ hp: 5, fighters: state.field.fighters }) }

let fleet: Fleet
let receiver: Awaited<ReturnType<typeof startReceiver>>
beforeAll(async () => {
  receiver = await startReceiver()
  fleet = await startFleet({ nodes: 2, options: { rules: [diary, reskinned], ...receiver.settings } })
})
afterAll(() => fleet.stop().then(receiver.stop))

const tablesWith = (traces) => columnsWith(fleet.settings.mysqlUrls, traces)
const enter = (battle, { id, claims }, node = 0) => fleet.join(battle, id, { claims, node })
const bobIn = (battle, node = 0) => fleet.join(battle, 'bob', { claims: { name: 'Bob' }, node })
const untilNoted = (battle, player) =>
  until(async () =>
    (await fleet.api('GET', `/v1/players/${player}/battles`)).body.battles.some(({ id }) => id === battle),
  )

/** Each feed, replay or chart of a node that has a match. */
async function feedsWith(traces, battles, node) {
  const texts = {}
  const headers = { authorization: `Bearer ${await spectatorTicket(fleet)}` }
  const read = async (name, path, last) => {
    const socket = await knock(fleet, path, { node })
    await socket.next(last).catch(() => {})
    socket.close()
    texts[name] += JSON.stringify(socket.messages)
  }
  for (const battle of battles) {
    await read('watch', `/v1/watch?battle=${battle}&details=true`, 'watching')
    for (const name of ['replay', 'chart'])
      texts[name] += await (
        await fetch(`${fleet.urlOf(node)}/v1/${name}?battle=${battle}`, { headers })
      ).text()
  }
  await Promise.all([read('lobby', '/v1/lobby', 'lobby'), read('search', '/v1/lobby?search=Zo', 'lobby')])
  return Object.keys(texts)
    .filter((name) => traces.test(texts[name]))
    .sort()
}

test('a player who used every feature vanishes from all that is shown and then from every table, and the books stay', async () => {
  const zoe = somebody()
  const { id, traces } = zoe
  const event = await eventOn(fleet).define({ rewards: { players: [{ maxRank: 2, ...GEM }] } })
  await makeGuilds(fleet, { red: [id], blue: ['bob'] })
  await callsOn(fleet).grant(id, 50)
  const fight = async (request, how = {}, last: unknown = ATTACK) => {
    const battle = await fleet.create(request, how)
    const [hers, his] = [await enter(battle, zoe), await bobIn(battle, 1)]
    await his.act(1, request.rules === 'diary' ? 'read' : ATTACK)
    if (last) await hers.act(1, last)
    return battle
  }
  const costs = { join: [{ item: 'gem', amount: 1 }] }
  await callsOn(fleet).grant('bob', 50)
  const short = { ...RAID, config: { ...RAID.config, hp: 200 } }
  const won = await fight(
    { ...short, config: { ...short.config, costs }, event: event.id, host: id },
    { id: idOn(fleet, 0) },
  )
  const compacted = await fight(short, { id: idOn(fleet, 1) })
  const pruned = await fight(short)
  const large = await fight({ rules: 'diary', config: { padding: 300_000 } }, {}, 'end')
  const parked = await fight({ rules: 'diary' }, {}, 'jam')
  const runningDiary = await fight({ rules: 'diary' }, {}, null)
  const running = await fight(RAID)
  const teams = [
    { id: 'red', players: [id] },
    { id: 'blue', players: ['bob'] },
  ]
  const scheduled = await fleet.create({ ...FLAT_WAR, teams, startsAt: iso(Date.now() + HOUR_MS) })
  await enter(scheduled, zoe)
  const refused = await fleet.create({ rules: 'diary', config: { shut: id } })
  await (await fleet.knock(refused, id, zoe)).refusal()
  const oldFormat = await staged(fleet, flatRaid({ hp: 100 }), [
    [0, [['join', id, 1, zoe.claims]]],
    [1, [['act', id, 1, 1, ATTACK]]],
  ])
  await untilEnded(fleet, oldFormat)
  const ended = [won, compacted, pruned, large, oldFormat]
  const open = [parked, runningDiary, running, scheduled, refused]
  const battles = [...ended, ...open]
  for (const battle of ended)
    await fleet.tables.untilNoJobs(['deadline', 'pay', 'settle', 'webhook', 'copy-outcome'], battle)
  await fleet.tables.ageJobs(compacted, 2 * HOUR_MS)
  await fleet.tables.retireLog(pruned)
  await fleet.tables.ageJobs(pruned, 1000 * HOUR_MS)
  await fleet.tables.untilNoJobs(['compact'], compacted)
  await fleet.tables.untilNoJobs(['prune'], pruned)
  await until(async () => (await rowOf(fleet, parked)).status === 'parked')
  await until(async () => traces.test((await rowOf(fleet, runningDiary)).summary))
  await until(async () => (await erasureOf(fleet, id)).battles === battles.length)

  // The searches find what is there, and fill each node's caches.
  const ids = { battles, players: [id, 'bob'], events: [event.id], guilds: ['red'] }
  const stored = [
    'battles.summary',
    'checkpoints.state',
    'outcome_copies.body',
    'outcome_parts.body',
    'outcomes.verdict',
    'segments.body',
    'sightings.name',
  ]
  await expect
    .poll(() => tablesWith(traces), { interval: 500 })
    .toEqual(stored.map((column) => `lasthit_${column}`))
  expect(await routesWith(fleet, traces, ids)).toEqual(
    expect.arrayContaining(['/v1/battles', '/v1/battles/{id}', '/v1/players/{id}/explain']),
  )
  for (const node of [0, 1])
    await expect.poll(() => feedsWith(traces, battles, node)).toEqual(['lobby', 'replay', 'search', 'watch'])
  const books = async () => ({
    ledgers: [await callsOn(fleet).ledger(id), await callsOn(fleet).ledger('bob')],
    awards: await Promise.all(ended.map(async (battle) => (await fleet.battle(battle)).awards)),
    ranks: await event.board(),
  })
  await fleet.tables.untilRanked()
  const before = await books()
  const preview = await erasureOf(fleet, id)
  expect(preview).toMatchObject({ status: 'none', battles: 10, battlesLeft: 10, replays: 9 })
  expect(preview.waitingFor.map(({ battle }) => battle).sort()).toEqual(open.toSorted())

  expect(await erase(fleet, id)).toMatchObject({ status: 200, body: { status: 'hidden', battles: 10 } })
  for (const node of [0, 1]) {
    // A stalled node may be late with its caches, and the jobs with a title. Nothing else may be.
    for (const battle of battles) expect(JSON.stringify(await fleet.battle(battle, node))).not.toMatch(traces)
    await expect.poll(() => routesWith(fleet, traces, ids, node)).toEqual([])
    await expect.poll(() => feedsWith(traces, battles, node)).toEqual([])
  }
  expect(await fleet.breaches()).toEqual([])

  await hurry(fleet, async () => (await erasureOf(fleet, id)).battlesLeft === open.length)
  expect(await erasureOf(fleet, id)).toMatchObject({ status: 'hidden', erasedAt: null, replays: open.length })
  expect(await books()).toEqual(before)
  expect((await fleet.battle(won)).state.players).toMatchObject([{ id, name: id }, { name: 'Bob' }])
  expect((await fleet.battle(large)).state).toEqual({ hp: 7 })

  await (await bobIn(running)).act(2)
  await order(fleet, parked, 'void')
  for (const battle of [runningDiary, scheduled, refused]) await order(fleet, battle, 'cancel')
  await untilErased(fleet, id)
  await event.closeNow()
  await event.reach('closed')
  expect(await event.paid()).toEqual([`${id} 100 gem`, 'bob 100 gem'].sort())
  expect(await fleet.ledgerOf(running)).toHaveLength(3)

  expect(await tablesWith(traces)).toEqual([])
  await expect.poll(() => redisKeysWith(fleet, traces), { interval: 500 }).toEqual([])
  expect(await routesWith(fleet, traces, ids)).toEqual([])
  expect(await feedsWith(traces, battles, 1)).toEqual([])
  expect(JSON.stringify([receiver.heard, fleet.logs])).not.toMatch(traces)
  expect(await fleet.breaches()).toEqual([])
  expect((await erase(fleet, id)).body).toMatchObject({ status: 'erased', battlesLeft: 0, replays: 0 })
})

describe.concurrent('after an erasure', () => {
  test('the others play on without reconnecting, and the erased player still hits as hard', async ({
    expect,
  }) => {
    const zoe = somebody()
    zoe.claims.stats.attack = 130
    const battle = await fleet.create(RAID)
    const [hers, his] = [await enter(battle, zoe), await bobIn(battle, 1)]
    await untilNoted(battle, zoe.id)
    expect(JSON.stringify(stateOf(his))).toMatch(zoe.traces)

    await erase(fleet, zoe.id)
    await until(() => !zoe.traces.test(JSON.stringify(stateOf(his))))
    const [erased, bob] = stateOf(his).players
    expect(erased).toMatchObject({ name: zoe.id, hp: bob.hp, maxHp: bob.maxHp })
    expect((await hers.act(1)).result.damage).toBe(130)
    expect((await his.act(1)).result.damage).toBe(100)
  })

  test('a ticket that was signed before it lets the player in without name and stats', async ({ expect }) => {
    const zoe = somebody(idOn(fleet, 0))
    const battle = await fleet.create({ rules: 'diary' }, { id: idOn(fleet, 1) })
    expect((await erase(fleet, zoe.id)).body).toMatchObject({ battles: 0 })
    await enter(battle, zoe)
    expect((await enter(battle, zoe, 1)).joined.state.pages).toEqual({ [`by ${zoe.id}`]: '{}' })
    expect(await tablesWith(zoe.traces)).toEqual([])
  })

  test('rules whose hook fails are not parked, and show outsiders only their figures', async ({ expect }) => {
    const zoe = somebody()
    const battle = await fleet.create({ ...RAID, rules: 'reskinned' })
    const hers = await enter(battle, zoe)
    await untilNoted(battle, zoe.id)
    await erase(fleet, zoe.id)
    expect((await fleet.battle(battle)).state).toEqual({ hp: 5 })
    expect((await hers.act(1)).result.damage).toBe(100)
  })

  test('a delayed feed does not show the player either', async ({ expect }) => {
    const zoe = somebody()
    const node = await fleet.addNode({ spectatorDelayMs: 200 })
    const battle = await fleet.create(RAID)
    await enter(battle, zoe)
    await untilNoted(battle, zoe.id)
    const early = await watch(fleet, battle, { node })
    await until(() => zoe.traces.test(JSON.stringify(early.messages)))

    await erase(fleet, zoe.id)
    expect((await early.refusal()).code).toBe('unavailable')
    const again = await watch(fleet, battle, { node })
    await until(() => stateOf(again)?.players.length === 1)
    expect(JSON.stringify(again.messages)).not.toMatch(zoe.traces)
  })

  test('a join that is noted late is still found', async ({ expect }) => {
    const zoe = somebody()
    const battle = await staged(fleet, flatRaid({ hp: 100 }), [
      [0, [['join', zoe.id, 1, zoe.claims]]],
      [1, [['act', zoe.id, 1, 1, ATTACK]]],
    ])
    await fleet.tables.recordErasure(zoe.id)
    await untilEnded(fleet, battle)
    await fleet.tables.untilPaid(battle)
    await fleet.tables.queueJob(zoe.id, 'erase-player')
    await untilErased(fleet, zoe.id)
    expect(await tablesWith(zoe.traces)).toEqual([])
  })
})

test('the audit finds a battle that is left unclean, and a shard that does not know of an erasure', async () => {
  const [player, battle] = [idOn(fleet, 0), await fleet.create(RAID)]
  await (await bobIn(battle)).act(1)
  await fleet.sql(0, 'INSERT INTO lasthit_erasures VALUES (?, 1, 1)', [player])
  const marks = [
    [battle, player, 'done', 0],
    ['no-job', player, 'marked', 0],
  ]
  await fleet.sql(fleet.shardOf(battle), 'INSERT INTO lasthit_erased_battles VALUES ?', [marks])
  expect((await fleet.breaches()).sort()).toEqual([
    `battle "${battle}" still stores erased player "${player}", and no job will clean it`,
    `battle "no-job" still stores erased player "${player}", and no job will clean it`,
    `player "${player}" is erased, and shard 1 does not know it`,
  ])
})
