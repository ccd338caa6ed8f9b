import { afterAll, beforeAll, expect, test } from 'vitest'
import { migrate } from '../../src/index.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'
import { callsOn, gems, idOn, playRaid, withRedis } from './calls.js'

const MAX = Number.MAX_SAFE_INTEGER
const seen = []
let fleet: Fleet
let calls: ReturnType<typeof callsOn>

function onGrant(posting) {
  seen.push(posting)
  if (posting.items[0].reason === 'hook fails') throw new Error('no')
}
const postingsOf = (player) => seen.filter((posting) => posting.player === player)
const keysOf = (player) => withRedis(fleet.settings.redisUrl, (redis) => redis.keys(`lasthit:*${player}*`))
async function forget(player) {
  const keys = await keysOf(player)
  await withRedis(fleet.settings.redisUrl, (redis) => redis.del(keys))
}

beforeAll(async () => {
  fleet = await startFleet({ nodes: 2, options: { onGrant } })
  calls = callsOn(fleet)
})
afterAll(async () => {
  const breaches = await fleet.breaches()
  await fleet.stop()
  expect(breaches).toEqual([])
})

test('an exchange takes and gives in one step, and answers with its entries and the balances', async () => {
  const player = uniqueId('勇者/')
  await calls.grant(player, 300)
  const draw = { spend: gems(300), grant: [{ item: '剣', amount: 1 }], reason: 'ガチャ 🎲' }
  const row = {
    source: { kind: 'exchange', id: 'draw-1' },
    reason: 'ガチャ 🎲',
    createdAt: expect.any(String),
  }
  expect(await calls.post('exchanges', player, draw, { key: 'draw-1' })).toEqual({
    status: 200,
    body: {
      entries: [
        { entry: 2, item: 'gem', amount: -300, ...row },
        { entry: 3, item: '剣', amount: 1, ...row },
      ],
      balances: [...gems(0), { item: '剣', amount: 1 }],
    },
  })
  expect((await calls.post('exchanges', player, draw)).body.error.code).toBe('insufficient_balance')
  expect(await fleet.inventory(player)).toEqual([{ item: '剣', amount: 1 }])
})

test('an exchange cannot be paid for with what it gives', async () => {
  const { status } = await calls.post('exchanges', uniqueId(), { spend: gems(1), grant: gems(5) })
  expect(status).toBe(409)
})

test('duplicates on two nodes run the work once, and all get the same reply', async () => {
  const player = uniqueId()
  const replies = await Promise.all(
    Array.from({ length: 40 }, (_, n) => calls.grant(player, 5, { key: 'k', node: n % 2 })),
  )
  expect(replies[0].status).toBe(200)
  expect(replies).toEqual(replies.map(() => replies[0]))
  expect(postingsOf(player)).toHaveLength(1)
  expect(await fleet.inventory(player)).toEqual(gems(5))
})

test('the reply is kept in Redis for an hour, and a retry is answered from there', async () => {
  const player = uniqueId()
  const first = await calls.grant(player, 5, { key: 'k' })
  const [key, ...others] = await keysOf(player)
  expect(others).toEqual([])
  const ttlMs = await withRedis(fleet.settings.redisUrl, (redis) => redis.pttl(key))
  expect(Math.ceil(ttlMs / 300_000)).toBe(12)
  await fleet.tables.renameRequests(player, 'hidden')
  expect(await calls.grant(player, 5, { key: 'k', node: 1 })).toEqual(first)
  await fleet.tables.renameRequests(player, 'k')
})

test('a retry after Redis forgot gets the first reply, a refusal included', async () => {
  const player = uniqueId()
  const refusal = await calls.spend(player, 5, { key: 'early' })
  expect(refusal).toMatchObject({ status: 409, body: { error: { code: 'insufficient_balance' } } })
  const receipt = await calls.grant(player, 5, { key: 'gift' })
  await calls.grant(player, 1)
  await forget(player)
  expect(await calls.spend(player, 5, { key: 'early', node: 1 })).toEqual(refusal)
  expect(await calls.grant(player, 5, { key: 'gift', node: 1 })).toEqual(receipt)
  expect(await fleet.inventory(player)).toEqual(gems(6))
})

test('a key with another body or another call is a conflict, and each player has their own keys', async () => {
  const player = uniqueId()
  const first = await calls.post('grants', player, { items: gems(5), reason: 'a' }, { key: 'k' })
  for (const [kind, body] of [
    ['grants', { items: gems(6), reason: 'a' }],
    ['grants', { items: gems(5), reason: 'b' }],
    ['spends', { items: gems(5), reason: 'a' }],
  ]) {
    const conflict = { status: 409, body: { error: { code: 'key_conflict' } } }
    expect(await calls.post(kind, player, body, { key: 'k' })).toMatchObject(conflict)
    await forget(player)
    expect(await calls.post(kind, player, body, { key: 'k' })).toMatchObject(conflict)
  }
  const respelt = '{"reason": "a", "items": [{"amount": 5, "item": "gem"}]}'
  expect(await calls.post('grants', player, respelt, { key: 'k' })).toEqual(first)
  expect((await calls.grant(uniqueId(), 9, { key: 'k' })).body.balances).toEqual(gems(9))
})

test('100 writers on one player all get an answer, and the balance stops at zero', async () => {
  const player = uniqueId()
  await calls.grant(player, 60)
  const replies = await Promise.all(
    Array.from({ length: 100 }, (_, n) => calls.spend(player, 1, { node: n % 2 })),
  )
  const left = replies.flatMap(({ body }) => body.balances?.[0].amount ?? [])
  expect(left.sort((a, b) => a - b)).toEqual([...Array(60).keys()])
  expect(replies.filter(({ body }) => body.error?.code === 'insufficient_balance')).toHaveLength(40)
  expect(await fleet.inventory(player)).toEqual([])
})

test('a balance reaches 2^53 - 1 exactly, and no further', async () => {
  const player = uniqueId()
  await calls.grant(player, MAX - 1)
  expect((await calls.grant(player, 2)).body.error.code).toBe('balance_overflow')
  expect((await calls.grant(player, 1)).body.balances).toEqual(gems(MAX))
})

test.each([
  ['no items', { items: [] }, 'k'],
  ['a negative amount', { items: gems(-1) }, 'k'],
  ['a fraction', { items: gems(1.5) }, 'k'],
  ['an amount past the limit', { items: gems(2 ** 53) }, 'k'],
  ['too many items', { items: Array(101).fill(gems(1)[0]) }, 'k'],
  ['a long reason', { items: gems(1), reason: 'x'.repeat(501) }, 'k'],
  ['an empty key', { items: gems(1) }, ''],
  ['a long key', { items: gems(1) }, 'k'.repeat(129)],
])('a request with %s is refused, and uses up no key', async (_, body, key) => {
  const player = uniqueId()
  expect((await calls.post('grants', player, body, { key })).status).toBe(400)
  expect((await calls.grant(player, 1, { key: 'k' })).body.balances).toEqual(gems(1))
})

test('a request without a key is told which header it needs', async () => {
  const { status, body } = await fleet.api('POST', '/v1/players/a/grants', { items: gems(1) })
  expect([status, body.error.message]).toEqual([400, expect.stringContaining('idempotency-key')])
})

test('onGrant sees every source, with debits and reversals as signed amounts', async () => {
  const player = uniqueId()
  const battle = await playRaid(fleet, undefined, { [player]: 10 })
  await calls.grant(player, 5, { key: 'g' })
  await calls.spend(player, 2, { key: 's' })
  await calls.spend(player, 999)
  await calls.reverse(player, 3)
  expect(postingsOf(player).map(({ source, items }) => [source.kind, source.id, items[0].amount])).toEqual([
    ['battle', battle, 100],
    ['grant', 'g', 5],
    ['spend', 's', -2],
    ['reversal', '3', 2],
  ])
})

test('a hook that throws rolls the grant back, and leaves its key free', async () => {
  const player = uniqueId()
  const failed = await calls.post('grants', player, { items: gems(1), reason: 'hook fails' }, { key: 'k' })
  expect(failed.status).toBe(500)
  expect((await calls.grant(player, 2, { key: 'k' })).body).toMatchObject({
    entries: [{ entry: 1 }],
    balances: gems(2),
  })
})

test('duplicates are paid once while Redis is away', async () => {
  const proxy = await startProxy(fleet.settings.redisUrl)
  const nodes = [await fleet.addNode({ redisUrl: proxy.url }), await fleet.addNode({ redisUrl: proxy.url })]
  await proxy.stop()
  const player = uniqueId()
  await calls.grant(player, 5)
  const replies = await Promise.all(
    Array.from({ length: 20 }, (_, n) => calls.spend(player, 5, { key: 'k', node: nodes[n % 2] })),
  )
  expect(replies[0].body.balances).toEqual(gems(0))
  expect(replies).toEqual(replies.map(() => replies[0]))
  await Promise.all(nodes.map((node) => node.close()))
})

test('a retry after a lost reply to COMMIT gets the receipt, and pays nothing more', async () => {
  const [first, second] = fleet.settings.mysqlUrls
  const proxy = await startProxy(first)
  const node = await fleet.addNode({ mysqlUrls: [proxy.url, second] })
  const player = idOn(fleet, 0)
  const dropped = proxy.dropReplyTo(/COMMIT$/)
  expect((await calls.grant(player, 5, { key: 'k', node })).status).toBe(503)
  await dropped
  expect((await calls.grant(player, 5, { key: 'k', node })).body.entries).toMatchObject([{ entry: 1 }])
  expect(await fleet.inventory(player)).toEqual(gems(5))
  await node.close()
  await proxy.stop()
})

test('a cached reply reaches neither another deployment nor a database that was created anew', async () => {
  const other = await startFleet({ stores: await freshStores({ shards: 1 }) })
  const player = uniqueId()
  const paidBy = async (where, node = 0) => {
    await callsOn(where).grant(player, 5, { key: 'k', node })
    return where.inventory(player, node)
  }
  expect(await paidBy(fleet)).toEqual(gems(5))
  expect(await paidBy(other)).toEqual(gems(5))
  await other.nodes[0].close()
  const database = new URL(other.settings.mysqlUrls[0]).pathname.slice(1)
  await fleet.sql(0, 'DROP DATABASE ??', [database])
  await fleet.sql(0, 'CREATE DATABASE ??', [database])
  await migrate(other.settings)
  expect(await paidBy(other, await other.addNode())).toEqual(gems(5))
  await other.stop()
})

test('the ledger is read page by page in either order, and shows what was reversed', async () => {
  const player = uniqueId()
  await calls.post('grants', player, {
    items: [1, 2, 3, 4].map((amount) => ({ item: amount % 2 ? 'gem' : 'gold', amount })),
  })
  await calls.reverse(player, 2)
  const walk = async (query) => {
    const pages = [await calls.ledger(player, query)]
    while (pages.at(-1).next) pages.push(await calls.ledger(player, `${query}&cursor=${pages.at(-1).next}`))
    return pages.map(({ entries }) => entries.map(({ entry }) => entry))
  }
  expect(await walk('limit=2')).toEqual([[5, 4], [3, 2], [1]])
  expect(await walk('limit=3&order=oldest')).toEqual([
    [1, 2, 3],
    [4, 5],
  ])
  expect(await walk('limit=2&item=gem')).toEqual([[3, 1]])
  expect((await calls.ledger(player)).entries.map((entry) => entry.reversedBy)).toEqual([
    null,
    null,
    null,
    5,
    null,
  ])
  expect(await calls.ledger(uniqueId())).toEqual({ entries: [], next: null })
})

test('an entry is reversed once, with a reason, and a reversal is not', async () => {
  const player = uniqueId()
  await calls.grant(player, 5)
  expect((await calls.reverse(player, 1, ' ')).status).toBe(400)
  const replies = await Promise.all([0, 1, 0, 1].map((node) => calls.reverse(player, 1, 'twice paid', node)))
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 201])
  for (const { body } of replies) expect(body).toMatchObject({ entry: 2, amount: -5, reason: 'twice paid' })
  expect((await calls.reverse(player, 1, 'other')).body.error.code).toBe('already_reversed')
  expect((await calls.reverse(player, 2)).body.error.code).toBe('not_reversible')
  expect((await calls.reverse(player, 3)).status).toBe(404)
})

test('of a reversal and a spend that race for the same items, exactly one applies', async () => {
  const race = async (node) => {
    const player = uniqueId()
    await playRaid(fleet, undefined, { [player]: 10 })
    const both = () =>
      Promise.all([
        calls.reverse(player, 1, 'recall', node),
        calls.spend(player, 100, { key: 'k', node: 1 - node }),
      ])
    const replies = await both()
    expect(replies.flatMap(({ body }) => body.error?.code ?? [])).toEqual(['insufficient_balance'])
    expect((await both()).map(({ body }) => body)).toEqual(replies.map(({ body }) => body))
    expect((await calls.ledger(player)).entries.map(({ amount }) => amount)).toEqual([-100, 100])
    expect(await fleet.inventory(player)).toEqual([])
  }
  await Promise.all(Array.from({ length: 12 }, (_, n) => race(n % 2)))
})
