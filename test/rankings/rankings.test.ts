import fc from 'fast-check'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { Boards } from '../../src/features/rankings/boards.js'
import { eventScoring } from '../../src/features/rankings/scoring.js'
import { Delivery } from '../../src/ledger/delivery.js'
import { withShards } from '../../src/offline.js'
import { createLogger } from '../../src/runtime/log.js'
import { Metrics } from '../../src/runtime/metrics.js'
import { Tasks } from '../../src/runtime/tasks.js'
import { connectRedis } from '../../src/store/redis/connection.js'
import { fight, idOn, playRaid, withRedis } from '../ledger/calls.js'
import { type Fleet, flatRaid, startFleet, uniqueId } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'

const MAX = Number.MAX_SAFE_INTEGER
let fleet: Fleet

const get = (event, path, where = fleet) =>
  where.api('GET', `/v1/events/${encodeURIComponent(event)}/rankings/${path}`)
const board = async (event, path = 'players', where = fleet) =>
  (await get(event, path, where)).body.ranks?.map(({ id, total }) => [id, total])
const redis = (work) => withRedis(fleet.settings.redisUrl, work)
const keysOf = (event) => redis((client) => client.keys(`lasthit:*${event}*:board*`))
const settled = (where = fleet) => where.tables.untilRanked()
const point = (player, guild, where = fleet) =>
  where.sql(
    where.shardOf(player),
    'REPLACE INTO lasthit_guild_pointers (player_id, guild_id) VALUES (?, ?)',
    [player, guild],
  )

/** Delivers results as a node that dies just after its commit would: nothing is written to Redis. */
async function deliver(event, endedAt, scores: [string, number, string?][], battleId = uniqueId()) {
  const metrics = new Metrics()
  const payees = scores.map(([player, contribution, team = null], index) => ({
    player,
    team,
    contribution,
    rank: index + 1,
    grants: [],
  }))
  const failure = await withShards(fleet.settings, (shards) =>
    new Delivery({
      shards,
      metrics,
      tasks: new Tasks(createLogger('error')),
      scoring: eventScoring(),
    }).deliver({ battleId, event, endedAt, payees }, 'first', () => {}),
  )
  metrics.stop()
  expect(failure).toBeNull()
}

beforeAll(async () => {
  fleet = await startFleet({ nodes: 2 })
})
afterAll(async () => {
  const breaches = await fleet.breaches()
  await fleet.stop()
  expect(breaches.filter((breach) => /total|scored/.test(breach))).toEqual([])
})

test('totals add up over an event’s battles, with ties to whoever got there first', async () => {
  const event = uniqueId('夏}{/')
  await playRaid(fleet, event, { zed: 300, mia: 100 })
  await playRaid(fleet, event, { mia: 200, top: 900 })
  await playRaid(fleet, event, { abe: 300 })
  await playRaid(fleet, uniqueId('other'), { abe: 5000 })
  await playRaid(fleet, undefined, { abe: 5000 })
  await expect
    .poll(() => board(event))
    .toEqual([
      ['top', 900],
      ['zed', 300],
      ['mia', 300],
      ['abe', 300],
    ])
  expect(await board(event, 'players?limit=1')).toEqual([['top', 900]])
  expect((await get(event, 'players/mia?around=1')).body).toMatchObject({
    rank: 3,
    total: 300,
    size: 4,
    ranks: [
      { rank: 2, id: 'zed' },
      { rank: 3, id: 'mia' },
      { rank: 4, id: 'abe' },
    ],
  })
  expect(await board(event, 'players/top?around=1')).toEqual([
    ['top', 900],
    ['zed', 300],
  ])
  expect((await get(event, 'players/nobody')).body.error.code).toBe('rank_not_found')
  expect((await get(uniqueId(), 'guilds')).body).toEqual({ size: 0, ranks: [] })
  expect((await get(event, 'players?limit=1001')).status).toBe(400)
})

test('a guild scores as a war’s team, and through its members in raids', async () => {
  const event = uniqueId('event')
  const [ann, bob, cy] = [idOn(fleet, 0), idOn(fleet, 1), idOn(fleet, 1)]
  await Promise.all([point(ann, 'red'), point(bob, 'red'), point(cy, null)])
  await playRaid(fleet, event, { [ann]: 10, [bob]: 20, [cy]: 40 })
  await expect.poll(() => board(event, 'guilds')).toEqual([['red', 30]])
  await point(bob, 'green')
  const teams = [
    { id: 'blue', players: [bob] },
    { id: 'red', players: [cy] },
  ]
  const config = { ...flatRaid({ hp: 500 }).config, shieldPercent: 0, combo: { percent: 0 } }
  const war = await fleet.create({ rules: 'guild-war', event, teams, config })
  const socket = await fleet.join(war, bob, { attack: 500 })
  await socket.act(1)
  await expect
    .poll(() => board(event, 'guilds'))
    .toEqual([
      ['blue', 500],
      ['red', 30],
    ])
  expect((await get(event, 'guilds/red')).body.rank).toBe(2)
})

test('a result that is delivered again, or carried to its guild again, counts once', async () => {
  const [event, battle] = [uniqueId('event'), uniqueId()]
  const scores = [
    [idOn(fleet, 0), 7, 'red'],
    [idOn(fleet, 1), 5, 'red'],
  ]
  await Promise.all([1, 2, 3].map(() => deliver(event, 1000, scores, battle)))
  await settled()
  await fleet.tables.queueJob(scores[0][0], 'rank-guilds', { key: battle })
  await settled()
  expect(await board(event)).toEqual(scores.map((score) => score.slice(0, 2)))
  expect(await board(event, 'guilds')).toEqual([['red', 12]])
})

test('totals are exact up to 2^53 - 1 and stop there, and ties go by when battles ended', async () => {
  const event = uniqueId('event')
  await deliver(event, 3000, [
    ['a', MAX - 1, 'red'],
    ['b', MAX - 2],
  ])
  await deliver(event, 2000, [
    ['z', MAX - 1],
    ['y', MAX - 1],
  ])
  await deliver(event, 4000, [['d', MAX, 'red']])
  await deliver(event, 5000, [['c', MAX]])
  await deliver(event, 6000, [['d', MAX]])
  await settled()
  expect(await board(event)).toEqual([
    ['d', MAX],
    ['c', MAX],
    ['z', MAX - 1],
    ['y', MAX - 1],
    ['a', MAX - 1],
    ['b', MAX - 2],
  ])
  expect(await board(event, 'guilds')).toEqual([['red', MAX]])
  expect((await get(event, 'players')).body.ranks[0].reachedAt).toBe('1970-01-01T00:00:04.000Z')
})

test('a board ends the same in whatever order, and however often, totals are written', async () => {
  const client = await connectRedis(fleet.settings)
  const boards = new Boards(client, async () => 'test')
  const write = fc.record({ id: fc.constantFrom('a', 'b c', '勇'), results: fc.integer({ min: 1, max: 5 }) })
  const property = fc.asyncProperty(fc.array(write, { minLength: 1 }), async (writes) => {
    const target = { event: uniqueId(), kind: 'players' }
    const scores = writes.map((one) => ({ ...one, total: MAX - 5 + one.results, arrival: one.id.length }))
    for (const score of scores) await boards.write(target, [score])
    const best = [...new Map(scores.toSorted((a, b) => a.total - b.total).map((one) => [one.id, one.total]))]
    const { rows } = await boards.read(target, { before: 0, after: 9 })
    expect(new Map(rows.map(({ id, total }) => [id, total]))).toEqual(new Map(best))
    expect(rows.map(({ total }) => total)).toEqual(best.map(([, total]) => total).sort((a, b) => b - a))
  })
  await fc.assert(property, { seed: 6, numRuns: 40 }).finally(() => client.disconnect())
})

test('a wiped board is rebuilt before it is shown, and every key expires', async () => {
  const event = uniqueId('event')
  await deliver(
    event,
    1000,
    Array.from({ length: 1000 }, (_, n) => [`p${n}`, 5000 - n, `g${n % 7}`]),
  )
  await deliver(
    event,
    2000,
    Array.from({ length: 200 }, (_, n) => [`q${n}`, 200 - n]),
  )
  await settled()
  const read = () =>
    Promise.all(['players?limit=1000', 'players/q199', 'guilds'].map((path) => get(event, path)))
  const before = await read()
  expect(before.map(({ body }) => body.size)).toEqual([1200, 1200, 7])
  const keys = await keysOf(event)
  expect(keys).toHaveLength(4)
  for (const lost of [keys, ...keys.map((key) => [key])]) {
    await redis((client) => client.del(lost))
    expect(await read()).toEqual(before)
  }
  for (const key of keys) expect(await redis((client) => client.pttl(key))).toBeGreaterThan(0)
})

test('a write that Redis took and then lost, as in a failover, heals though it was the last', async () => {
  const event = uniqueId('event')
  await playRaid(fleet, event, { a: 10, b: 20 })
  await expect
    .poll(() => board(event))
    .toEqual([
      ['b', 20],
      ['a', 10],
    ])
  const keys = (await keysOf(event)).filter((key) => key.includes('players'))
  const dumps = await redis((client) => Promise.all(keys.map((key) => client.dumpBuffer(key))))
  await playRaid(fleet, event, { a: 30 })
  await expect
    .poll(() => board(event))
    .toEqual([
      ['a', 40],
      ['b', 20],
    ])
  await settled()
  await redis((client) =>
    client.multi(keys.map((key, n) => ['restore', key, 60_000, dumps[n], 'REPLACE'])).exec(),
  )
  await expect
    .poll(() => board(event))
    .toEqual([
      ['a', 40],
      ['b', 20],
    ])
})

test('a board that is whole is read from Redis, with no scan of the totals', async () => {
  const event = uniqueId('event')
  await playRaid(fleet, event, { a: 10 })
  await expect.poll(() => board(event)).toEqual([['a', 10]])
  const shift = 'UPDATE lasthit_player_totals SET total = total + ?, results = results + ? WHERE event = ?'
  await settled()
  await fleet.tables.damage(shift, [1, 1, event])
  const index = (await keysOf(event)).find((key) => key.endsWith('index'))
  await redis((client) => client.hdel(index, 'checkAt'))
  expect(await board(event)).toEqual([['a', 10]])
  await fleet.tables.damage(shift, [-1, -1, event])
})

test('a guild’s shard that is down holds up no reward, and another deployment’s board stays apart', async () => {
  const other = await startFleet({ nodes: 0 })
  const [first, second] = other.settings.mysqlUrls
  const proxy = await startProxy(second)
  await other.addNode({ mysqlUrls: [first, proxy.url] })
  const event = uniqueId('event')
  const [ann, bob, far, near] = [0, 0, 1, 0].map((shard) => idOn(other, shard))
  await Promise.all([point(ann, far, other), point(bob, near, other)])
  await playRaid(fleet, event, { [ann]: 999 })
  expect([await board(event, 'players', other), await board(event, 'guilds', other)]).toEqual([[], []])

  proxy.refuse()
  const battle = await other.create({ ...flatRaid({ hp: 30 }), event }, { id: idOn(other, 0) })
  await fight(other, battle, { [bob]: 10, [ann]: 20 })
  await expect
    .poll(() => board(event, 'players', other))
    .toEqual([
      [ann, 20],
      [bob, 10],
    ])
  await expect.poll(() => board(event, 'guilds', other)).toEqual([[near, 10]])
  await proxy.resume()
  await expect
    .poll(() => board(event, 'guilds', other))
    .toEqual([
      [far, 20],
      [near, 10],
    ])
  await other.stop()
  await proxy.stop()
})
