import { afterAll, beforeAll, expect, test } from 'vitest'
import { readLog } from '../../src/battle/log/log-rows.js'
import { SegmentWriter } from '../../src/battle/log/segment-writer.js'
import { compactLog } from '../../src/ops/retention/compact-log.js'
import { Metrics } from '../../src/runtime/metrics.js'
import { Shards } from '../../src/store/mysql/shards.js'
import { bell, paidInFull, parkedBattle, rowOf } from '../support/desk.js'
import { type Fleet, flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'

const DAY_MS = 86_400_000
let fleet: Fleet
let shards: Shards

beforeAll(async () => {
  const onGrant = ({ player }) => {
    if (player === 'unpayable') throw new Error('no')
  }
  fleet = await startFleet({ options: { rules: [bell], onGrant, actionsPerSecond: 10_000 } })
  shards = new Shards({ mysqlUrls: fleet.settings.mysqlUrls, mysqlTls: false })
})
afterAll(() => Promise.all([fleet.stop(), shards.close()]))

const age = (id, days) => fleet.tables.ageJobs(id, days * DAY_MS)
const compacted = (id) => fleet.tables.untilNoJobs(['compact'], id)
const rowsOf = (table, id) =>
  fleet.sql(fleet.shardOf(id), `SELECT * FROM lasthit_${table} WHERE battle_id = ?`, [id])
const explain = async (player) =>
  (await fleet.api('GET', `/v1/players/${player}/explain?withinMs=${99 * DAY_MS}`)).body.battles[0]
const replay = (id) => fleet.api('GET', `/v1/battles/${id}/replay`)

/** Three more nodes that take the same job at once. */
const compactAtOnce = (id) => Promise.all([1, 2, 3].map(() => compactLog(shards.of(id), id)))

async function logOf(id, after = 0) {
  const rows = []
  for await (const row of readLog(shards.of(id), id, after)) rows.push(row)
  return rows
}

/** One segment for each hit. */
async function fight(hits, player = uniqueId('p')) {
  const id = await fleet.create({ ...flatRaid({ hp: hits }), tags: [player] })
  const socket = await fleet.join(id, player, { attack: 1 })
  for (let seq = 1; seq <= hits; seq++) await socket.act(seq)
  await socket.next('ended')
  socket.close()
  return { id, player, lastAck: socket.all('ack').at(-1) }
}

test('compacting shrinks a log, frees no key, and changes nothing that is read from it', async () => {
  const { id, player, lastAck } = await fight(300)
  await paidInFull(fleet, id)
  const before = { log: await logOf(id), explained: await explain(player), replayed: await replay(id) }
  expect(before.replayed.body).toMatchObject({ difference: null, segments: before.log.length })
  const reader = readLog(shards.of(id), id, 10)
  const read = [(await reader.next()).value]

  await age(id, 1)
  await compacted(id)
  const stored = await rowsOf('segments', id)
  const sizeOf = (rows) => rows.reduce((sum, row) => sum + row.body.length, 0)
  expect(sizeOf(stored)).toBeLessThan(sizeOf(before.log) / 3)
  expect(stored.map((row) => row.position)).toEqual(before.log.map((row) => row.position))
  const metrics = new Metrics()
  expect(await new SegmentWriter(shards.of(id), metrics).append(id, 7, '{"batches":[]}')).toBe(false)
  metrics.stop()

  // As after a node that died halfway.
  await compactAtOnce(id)
  for await (const row of reader) read.push(row)
  expect(read).toEqual(before.log.slice(10))
  for (const after of [0, 100, 255, 256, 299]) expect(await logOf(id, after)).toEqual(before.log.slice(after))
  expect(await explain(player)).toEqual(before.explained)
  expect(await replay(id)).toEqual(before.replayed)
  expect(await fleet.breaches()).toEqual([])

  await fleet.everywhere('DELETE FROM lasthit_checkpoints')
  expect(await (await fleet.join(id, player, { node: await fleet.addNode() })).act(300)).toEqual(lastAck)
})

test('pruning deletes an old log a while after retiring it, and keeps the outcome and the ledger', async () => {
  const { id, player } = await fight(3)
  await paidInFull(fleet, id)
  const filler = Array.from({ length: 1200 }, (_, index) => [id, 100 + index, '{"batches":[]}'])
  await fleet.sql(fleet.shardOf(id), 'INSERT INTO lasthit_segments VALUES ?', [filler])
  // Both are written a moment after the end.
  for (const table of ['sightings', 'checkpoints']) await expect.poll(() => rowsOf(table, id)).toHaveLength(1)
  await age(id, 31)
  await expect.poll(async () => (await rowOf(fleet, id)).pruned).toBe(1)
  await expect.poll(async () => (await fleet.tables.jobs(['prune'], id))[0].claim).toBeNull()
  expect((await rowsOf('segments', id)).length).toBeGreaterThan(1200)

  const finds = async (path) => (await fleet.api('GET', path)).body.battles.some((one) => one.id === id)
  const lists = [`/v1/battles?tag=${player}`, '/v1/battles?rules=raid', `/v1/players/${player}/battles`]
  expect(await Promise.all(lists.map(finds))).toEqual([true, true, true])

  await age(id, 1)
  await expect.poll(async () => (await rowOf(fleet, id)).pruned).toBe(2)
  expect(await Promise.all(lists.map(finds))).toEqual([false, true, true])
  for (const table of ['segments', 'checkpoints', 'sightings']) expect(await rowsOf(table, id)).toEqual([])
  const { verdict, caveats, evidence } = await explain(player)
  expect({ verdict, play: evidence.record.play }).toEqual({ verdict: 'paid', play: null })
  expect(caveats.join()).toContain('The log is pruned')
  expect((await replay(id)).body.error.code).toBe('log_pruned')
  const socket = await fleet.join(id, player, { node: await fleet.addNode() })
  expect((await socket.next('granted')).items).toEqual([GEM])
  expect(await rowsOf('segments', id)).toEqual([])
  expect(await fleet.breaches()).toEqual([])
})

test('a battle keeps its log while it is young, owes a grant or owes a webhook', async () => {
  const [young, unpaid, unsent] = await Promise.all([fight(2), fight(2, 'unpayable'), fight(2)])
  await Promise.all([paidInFull(fleet, young.id), paidInFull(fleet, unsent.id)])
  await fleet.tables.queueJob(unsent.id, 'webhook')
  await expect.poll(() => fleet.tables.jobs(['compact'], unpaid.id)).toHaveLength(1)
  await Promise.all([age(young.id, 29), age(unpaid.id, 31), age(unsent.id, 31)])
  await compacted(young.id)
  expect((await rowOf(fleet, young.id)).pruned).toBe(0)
  for (const { id } of [unpaid, unsent]) {
    const putOff = async () =>
      (await fleet.tables.jobs(['compact', 'prune'], id)).map(
        (job) => job.due_at > Date.now() - 30.5 * DAY_MS,
      )
    await expect.poll(putOff).toEqual([true, true])
    expect((await rowOf(fleet, id)).pruned).toBe(0)
    expect((await rowsOf('segments', id)).map((row) => row.body[0])).not.toContain('H')
  }
})

test('a battle that was voided with a damaged log can be audited, replayed and tidied', async () => {
  const id = await parkedBattle(fleet)
  const damage = (statement) => fleet.sql(fleet.shardOf(id), `${statement} AND battle_id = ?`, [id])
  await fleet.tables.replaceText(id, 'body', '"batches":', '')
  await damage('DELETE FROM lasthit_segments WHERE position = 1')
  await fleet.api('POST', `/v1/battles/${id}/void`, { reason: 'a damaged log' })
  await paidInFull(fleet, id)
  expect((await replay(id)).body).toMatchObject({ outcome: { reason: 'void' }, difference: null })
  expect((await fleet.breaches()).filter((breach) => breach.includes(id))).toEqual([])
  await age(id, 1)
  await compacted(id)
})
