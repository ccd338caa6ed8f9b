import { afterAll, beforeAll, expect, test } from 'vitest'
import { fetchChart, fetchReplay } from '../../src/client/index.js'
import { ENDING_BYTES, SPREAD_BYTES, SPREAD_FRAMES } from '../../src/features/spectating/build-replay.js'
import { LAST_ACTIONS } from '../../src/features/spectating/last-actions.js'
import { SharedAnswers } from '../../src/features/spectating/shared-answers.js'
import { raid } from '../../src/rules/raid/raid.js'
import { API_KEY, ATTACK, type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { spectatorTicket, staged, stagedRaid, untilEnded, watch } from './support.js'

const PADDING_BYTES = 50_000
/** All of its padding changes with each hit. */
const bulky = {
  ...raid,
  name: 'bulky',
  view: (state) => ({ hp: state.boss.hp, padding: String(state.boss.hp).padEnd(PADDING_BYTES, '.') }),
}

const touchy = {
  ...raid,
  name: 'touchy',
  act(state, player, action, battle) {
    const result = raid.act(state, player, action, battle)
    if (player.id === 'clumsy') throw new Error('after the damage')
    return result
  },
}

let fleet: Fleet
let ticket: string
beforeAll(async () => {
  fleet = await startFleet({ options: { rules: [bulky, touchy] } })
  ticket = await spectatorTicket(fleet)
})
afterAll(() => fleet.stop())

const replayOf = (battle, more = {}) => fetchReplay({ url: fleet.urlOf(0), battle, ticket, ...more })
const hpsOf = ({ frames }) => frames.map(({ state }) => state.hp)
const hitByHit = (length) => Array.from({ length }, (_, index) => 100 * (length - 1 - index))

test('a replay goes from the opening view through each moment to the stored ending', async () => {
  const id = await stagedRaid(fleet, { hits: 4 })
  const { frames, outcome, rules } = await replayOf(id)
  expect(frames.map(({ timeMs, state }) => [timeMs, state.hp])).toEqual([
    [0, 400],
    [0, 400],
    [1000, 300],
    [2000, 200],
    [3000, 100],
    [4000, 0],
  ])
  expect({ rules, outcome, state: frames.at(-1).state }).toEqual(
    (({ rules, outcome, state }) => ({ rules, outcome, state }))(await fleet.battle(id)),
  )
})

test('a replay shows nothing of a hit that was taken back because the rules threw', async () => {
  const id = await staged(fleet, { ...flatRaid({ hp: 200 }), rules: 'touchy' }, [
    [
      0,
      [
        ['join', 'ann', 1, {}],
        ['join', 'clumsy', 2, { stats: { attack: 7 } }],
      ],
    ],
    [1000, [['act', 'clumsy', 2, 1, ATTACK]]],
    [
      2000,
      [
        ['act', 'ann', 1, 1, ATTACK],
        ['act', 'ann', 1, 2, ATTACK],
      ],
    ],
  ])
  await untilEnded(fleet, id)
  expect([...new Set(hpsOf(await replayOf(id)))]).toEqual([200, 100, 0])
})

test('hits that came too late take no frames from the last that counted', async () => {
  const hits = Array.from({ length: 120 }, (_, index) => ['act', 'ann', 1, index + 1, ATTACK])
  const id = await staged(fleet, flatRaid({ hp: 6000 }), [
    [0, [['join', 'ann', 1, {}]]],
    [1000, hits],
  ])
  await untilEnded(fleet, id)
  expect(hpsOf(await replayOf(id)).slice(-LAST_ACTIONS)).toEqual(hitByHit(LAST_ACTIONS))
})

test('a long battle is thinned to a bounded number of frames', async () => {
  const { frames } = await replayOf(await stagedRaid(fleet, { hits: 2002 }))
  expect(frames.length).toBeGreaterThan(SPREAD_FRAMES / 2)
  expect(frames.length).toBeLessThanOrEqual(SPREAD_FRAMES + LAST_ACTIONS + 2)
  expect(hpsOf({ frames }).slice(-LAST_ACTIONS - 1)).toEqual(hitByHit(LAST_ACTIONS + 1))
})

test('a large view gets fewer frames, spread over the whole battle', async () => {
  const { frames } = await replayOf(await stagedRaid(fleet, { hits: 400, rules: 'bulky' }))
  expect((frames.length - 3) * PADDING_BYTES).toBeLessThanOrEqual(SPREAD_BYTES + ENDING_BYTES)
  const gaps = frames.slice(1).map(({ timeMs }, index) => timeMs - frames[index].timeMs)
  expect(Math.max(...gaps)).toBeLessThan(10_000)
})

test('a chart has a battle so far, goes on from there for the next who asks, and takes a ticket', async () => {
  const id = await fleet.create(flatRaid())
  const chart = (more = {}) => fetchChart({ url: fleet.urlOf(0), battle: id, ticket, ...more })
  const hps = async () => [...new Set((await chart()).map(({ numbers }) => numbers.hp))]
  const ann = await fleet.join(id, 'ann')
  await ann.act(1)
  expect((await hps()).at(-1)).toBe(900)
  await ann.act(2)
  await expect.poll(hps).toEqual([1000, 900, 800])
  await expect(chart({ ticket: undefined })).rejects.toMatchObject({ code: 'unauthorized' })
})

test('a replay takes a spectator’s ticket for that battle, even once it is cached', async () => {
  const id = await stagedRaid(fleet, { hits: 1 })
  await replayOf(id, { ticket: await spectatorTicket(fleet, { battle: id }) })
  for (const wrong of [
    undefined,
    API_KEY,
    await fleet.ticket('ann'),
    await spectatorTicket(fleet, { battle: 'other' }),
  ])
    await expect(replayOf(id, { ticket: wrong })).rejects.toMatchObject({ code: 'unauthorized' })
})

test('says why there is no replay of an unknown, live, void, pruned or damaged battle', async () => {
  const codeOf = (id) => replayOf(id).catch(({ code }) => code)
  expect(await codeOf('nowhere')).toBe('battle_not_found')
  expect(await codeOf(await fleet.create(flatRaid()))).toBe('battle_not_ended')

  const [pruned, damaged, voided] = await Promise.all([1, 2, 3].map(() => stagedRaid(fleet, { hits: 3 })))
  await fleet.tables.retireLog(pruned)
  await fleet.everywhere('DELETE FROM lasthit_segments WHERE battle_id = ? AND position = 2', [damaged])
  await fleet.tables.replaceText(voided, 'verdict', 'killed', 'void')
  expect(await Promise.all([pruned, damaged, voided].map(codeOf))).toEqual([
    'log_pruned',
    'battle_parked',
    'battle_void',
  ])
  expect(await fetchChart({ url: fleet.urlOf(0), battle: pruned, ticket })).toEqual([])
  const fan = await watch(fleet, pruned, { node: await fleet.addNode() })
  expect((await fan.next('ended')).outcome.winner).toBe('ann')
})

test('a log whose pruning begins while it is read makes no replay', async () => {
  const id = await stagedRaid(fleet, { hits: 3 })
  await fleet.tables.untilPaid(id)
  await fleet.tables.damage('DELETE FROM lasthit_segments WHERE battle_id = ? AND position > 2', [id])
  await expect(replayOf(id)).rejects.toMatchObject({ code: 'log_pruned' })
})

test('only the latest few answers are kept', async () => {
  const made = []
  const answers = new SharedAnswers({ all: [] } as never, 'replays', 2, async (id) => {
    made.push(id)
    return { json: '{}', goodForMs: Number.POSITIVE_INFINITY }
  })
  for (const id of 'abacab') await answers.get(id)
  expect(made).toEqual([...'abcb'])
})

test('a crowd shares one fold of a replay, and a node refuses more work than it can queue', async () => {
  const id = await stagedRaid(fleet, { hits: 3 })
  const proxies = await Promise.all(fleet.settings.mysqlUrls.map((url) => startProxy(url)))
  const node = await fleet.addNode({ mysqlUrls: proxies.map(({ url }) => url) })
  const ask = (battle) =>
    replayOf(battle, { url: node.url }).then(
      () => 'replay',
      ({ code }) => code,
    )
  for (const proxy of proxies) proxy.blackhole()
  const others = Array.from({ length: 19 }, (_, index) => ask(`unknown-${index}`))
  expect(await Promise.race(others)).toBe('rate_limited')
  for (const proxy of proxies) await proxy.resume()
  await Promise.all(others)

  let logReads = 0
  proxies[fleet.shardOf(id)].rewriteReplies((reply) => {
    if (reply.includes('"batches"')) logReads++
    return reply
  })
  expect(new Set(await Promise.all(Array.from({ length: 40 }, () => ask(id))))).toEqual(new Set(['replay']))
  expect(logReads).toBe(1)
  await node.close()
  for (const proxy of proxies) await proxy.stop()
})
