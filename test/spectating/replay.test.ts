import { afterAll, beforeAll, expect, test } from 'vitest'
import { fetchChart, fetchReplay } from '../../src/client/index.js'
import { ENDING_BYTES, SPREAD_BYTES, SPREAD_FRAMES } from '../../src/features/spectating/build-replay.js'
import { LAST_ACTIONS } from '../../src/features/spectating/last-actions.js'
import { raid } from '../../src/rules/raid/raid.js'
import { API_KEY, type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { spectatorTicket, stagedRaid, watch } from './support.js'

const PADDING_BYTES = 50_000
/** All of its padding changes with each hit. */
const bulky = {
  ...raid,
  name: 'bulky',
  view: (state) => ({ hp: state.boss.hp, padding: String(state.boss.hp).padEnd(PADDING_BYTES, '.') }),
}

let fleet: Fleet
let ticket: string
beforeAll(async () => {
  fleet = await startFleet({ options: { rules: [bulky] } })
  ticket = await spectatorTicket(fleet)
})
afterAll(() => fleet.stop())

const replayOf = (battle, more = {}) => fetchReplay({ url: fleet.urlOf(0), battle, ticket, ...more })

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

test('a long battle is thinned to a bounded number of frames', async () => {
  const { frames } = await replayOf(await stagedRaid(fleet, { hits: 2000 }))
  expect(frames.length).toBeGreaterThan(SPREAD_FRAMES / 2)
  expect(frames.length).toBeLessThanOrEqual(SPREAD_FRAMES + LAST_ACTIONS + 2)
  expect(frames.at(-1).state.hp).toBe(0)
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
  const fan = await watch(fleet, pruned, { node: await fleet.addNode() })
  expect((await fan.next('ended')).outcome.winner).toBe('ann')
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
