import { Redis } from 'ioredis'
import { describe, test } from 'vitest'
import { flatRaid, GEM, startFleet } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'
import { startProxy } from '../support/proxy.js'

async function setUp({ onTestFinished }, options = {}) {
  const fleet = await startFleet(options)
  const redis = new Redis(fleet.settings.redisUrl)
  onTestFinished(async () => {
    redis.disconnect()
    await fleet.stop()
  })
  const outcomes = (id) =>
    fleet.everywhere('SELECT battle_id FROM lasthit_outcomes WHERE battle_id = ?', [id])
  return { fleet, redis, outcomes }
}

/** A node of its own process whose way to the battle's home shard leads through a proxy. */
async function proxiedNode({ onTestFinished }, fleet, battle) {
  const home = fleet.shardOf(battle)
  const proxy = await startProxy(fleet.settings.mysqlUrls[home])
  const node = await spawnNode({
    ...fleet.settings,
    mysqlUrls: fleet.settings.mysqlUrls.with(home, proxy.url),
  })
  onTestFinished(() => Promise.all([node.kill(), proxy.stop()]))
  return { node, proxy }
}

async function mutexWaits(node) {
  const metrics = await (await fetch(`${node.url}/metrics`)).text()
  return Number(/^lasthit_mutex_waits_total (\d+)/m.exec(metrics)[1])
}

describe.concurrent('closing a battle', () => {
  test('stores no outcome while the mutex is held, and one once it expires', async (context) => {
    const { expect } = context
    const { fleet, redis, outcomes } = await setUp(context, { nodes: 2 })
    const battle = await fleet.create()
    const [killer, other] = [
      await fleet.join(battle, 'a', { attack: 5000 }),
      await fleet.join(battle, 'b', { node: 1 }),
    ]
    await redis.set(await fleet.tables.redisKey(battle, 'mutex'), 'held by the test', 'PX', 600_000)

    expect((await killer.act(1)).result.damage).toBe(1000)
    for (const node of fleet.nodes) await expect.poll(() => mutexWaits(node)).toBeGreaterThanOrEqual(5)
    expect(await fleet.battle(battle)).toMatchObject({ status: 'closing', outcome: null })
    expect(await outcomes(battle)).toEqual([])
    expect(await fleet.ledgerOf(battle)).toEqual([])
    expect([...killer.all('ended'), ...other.all('ended')]).toEqual([])

    await redis.pexpire(await fleet.tables.redisKey(battle, 'mutex'), 1)
    expect((await other.next('ended')).outcome).toEqual({ reason: 'killed', winner: 'a', winningTeam: null })
    await killer.next('granted')
    expect(await outcomes(battle)).toHaveLength(1)
    expect(await fleet.inventory('a')).toEqual([GEM])
  })

  test("pays once when the closer freezes past the mutex's expiry, and the thawed node frees no other lock", async (context) => {
    const { expect } = context
    const { fleet, redis, outcomes } = await setUp(context)
    const battle = await fleet.create()
    const { node, proxy } = await proxiedNode(context, fleet, battle)
    const killer = await fleet.join(battle, 'a', { node, attack: 5000 })

    const held = proxy.hold('insert into `lasthit_outcomes`')
    await killer.act(1)
    const insert = await held
    node.freeze()
    const late = await fleet.join(battle, 'b')
    expect((await late.next('ended')).outcome.winner).toBe('a')
    await expect
      .poll(async () =>
        redis.set(await fleet.tables.redisKey(battle, 'mutex'), 'the next holder', 'PX', 600_000, 'NX'),
      )
      .toBe('OK')

    insert.release()
    node.thaw()
    expect((await killer.next('ended')).outcome.winner).toBe('a')
    await killer.next('granted')
    const metrics = async () => (await fetch(`${node.url}/metrics`)).text()
    await expect.poll(metrics).toMatch(/^lasthit_mutex_expiries_total 1$/m)
    expect(await redis.get(await fleet.tables.redisKey(battle, 'mutex'))).toBe('the next holder')
    expect(await outcomes(battle)).toHaveLength(1)
    expect(await fleet.inventory('a')).toEqual([GEM])
    expect(await fleet.breaches()).toEqual([])
  })

  test('is finished by a sweeper when the only node with a player dies before it stores the outcome', async (context) => {
    const { expect } = context
    const { fleet } = await setUp(context, { nodes: 0 })
    const { node, proxy } = await proxiedNode(context, fleet, 'orphan')
    await fleet.create(flatRaid(), { id: 'orphan', node })
    const killer = await fleet.join('orphan', 'a', { node, attack: 5000 })
    const held = proxy.hold('insert into `lasthit_outcomes`')
    await killer.act(1)
    await held
    await node.kill()

    await fleet.addNode()
    await expect.poll(() => fleet.inventory('a')).toEqual([GEM])
    expect(await fleet.breaches()).toEqual([])
  })

  test('ends once, as a time-out that pays nobody, when every node was stopped past the deadline', async (context) => {
    const { expect } = context
    const { fleet, outcomes } = await setUp(context)
    const battle = await fleet.create(flatRaid({ durationMs: 4000 }))
    const { createdAt } = await fleet.battle(battle)
    await (await fleet.join(battle, 'a')).act(1)
    await fleet.nodes[0].close()
    await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(createdAt) + 4000)
    expect(await outcomes(battle)).toEqual([])

    await Promise.all([fleet.addNode(), fleet.addNode()])
    await expect
      .poll(() => fleet.everywhere('SELECT contribution FROM lasthit_results'))
      .toMatchObject([{ contribution: 100 }])
    expect(await fleet.battle(battle, 1)).toMatchObject({
      status: 'ended',
      state: { hp: 900 },
      outcome: { reason: 'timeout', winner: null },
    })
    expect(await fleet.ledgerOf(battle)).toEqual([])
    expect(await fleet.breaches()).toEqual([])
  })

  test('pays the participation tier to a player who hit once and left before every Redis key expired', async (context) => {
    const { expect } = context
    const { fleet, redis } = await setUp(context, { nodes: 2 })
    const coin = { item: 'coin', amount: 7 }
    const battle = await fleet.create(flatRaid({ rewards: { winner: [GEM], participation: [coin] } }))
    const early = await fleet.join(battle, 'early')
    await early.act(1)
    await fleet.nodes[0].close()

    const keys = await redis.keys(`*${battle}*`)
    expect(keys).toEqual([await fleet.tables.redisKey(battle, 'inbox')])
    expect(await redis.pttl(keys[0])).toBeGreaterThan(0)
    await expect.poll(() => redis.keys(`*${battle}*`)).toEqual([])

    const killer = await fleet.join(battle, 'late', { node: 1, attack: 5000 })
    expect((await killer.act(1)).result.damage).toBe(900)
    await expect.poll(() => fleet.inventory('early', 1)).toEqual([coin])
    await expect.poll(() => fleet.inventory('late', 1)).toEqual([coin, GEM])
  })
})
