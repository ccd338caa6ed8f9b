import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { Redis } from 'ioredis'
import { describe, test } from 'vitest'
import { rowOf, until } from '../support/desk.js'
import { ATTACK, flatRaid, startFleet, uniqueId } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'
import { explained } from './brawl.js'

const HIT_IS_WRITTEN = /insert into `lasthit_segments`.*act/

/** A fleet whose one node reaches its shard through a proxy. */
async function setUp({ onTestFinished }) {
  const stores = await freshStores({ shards: 1 })
  const fleet = await startFleet({ nodes: 0, stores })
  const proxy = await startProxy(stores.mysqlUrls[0])
  const redis = new Redis(stores.redisUrl)
  onTestFinished(async () => {
    redis.disconnect()
    await fleet.stop().then(proxy.stop)
  })
  await fleet.addNode({ mysqlUrls: [proxy.url] })
  return { fleet, proxy, redis }
}

/** A ten-minute raid that began an hour ago, in a fleet that has no node running. */
async function overdueRaid(fleet) {
  const id = await fleet.create()
  const { created_at } = await rowOf(fleet, id)
  await fleet.nodes.pop().close()
  const start = created_at - 3_600_000
  await fleet.tables.replaceText(id, 'definition', `"createdAt":${created_at}`, `"createdAt":${start}`)
  return { id, start, deadline: start + 600_000 }
}

describe.concurrent('a hit that reached a node in time', () => {
  test.for(['alone', 'through the inbox'])(
    'counts after waiting across the deadline behind a slow write, by a node that writes %s',
    async (how, context) => {
      const { fleet, proxy, redis } = await setUp(context)
      // On a slow machine the hit comes too late, and that takes another try with more room.
      for (let leadMs = 250; ; leadMs *= 2) {
        const id = uniqueId()
        if (how !== 'alone') await redis.psubscribe(`*${id}*`)
        await fleet.create(flatRaid({ hp: 200, durationMs: 5 * leadMs }), { id })
        const deadline = (await rowOf(fleet, id)).created_at + 5 * leadMs
        const ann = await fleet.join(id, 'ann')
        await sleep(Math.max(0, deadline - leadMs - Date.now()))
        const writing = proxy.hold(new RegExp(`${id}.*"act`))
        const write = await Promise.race([writing, ann.act(1).then(() => null)])
        if (!write) continue
        const lethal = ann.act(2)
        ann.socket.ping()
        await once(ann.socket, 'pong')
        const inTime = Date.now() < deadline - 50
        await sleep(Math.max(0, deadline + 50 - Date.now()))
        write.release()
        const { result } = await lethal
        if (inTime) return context.expect(result).toMatchObject({ damage: 100 })
      }
    },
  )

  test('counts though a batch from after the deadline is ahead of it in the inbox', async (context) => {
    const { fleet, redis } = await setUp(context)
    const { id, deadline } = await overdueRaid(fleet)
    const kill = [
      ['join', 'ann', 1, { stats: { attack: 1000 } }],
      ['act', 'ann', 1, 1, ATTACK],
    ]
    await redis.hset(await fleet.tables.redisKey(id, 'inbox'), {
      order: 2,
      '@prompt': `1 1 ${deadline} []`,
      '@delayed': `2 1 ${deadline - 1} ${JSON.stringify(kill)}`,
    })
    await fleet.addNode()
    const outcome = await until(async () => (await fleet.battle(id)).outcome)
    context.expect(outcome).toMatchObject({ reason: 'killed', winner: 'ann' })
  })
})

describe.concurrent('battle time leaves out', () => {
  test('an outage that a node which has just started never saw', async (context) => {
    const { fleet } = await setUp(context)
    const { id, start } = await overdueRaid(fleet)
    await fleet.tables.damage('INSERT INTO lasthit_outages (started_at, ended_at, cause) VALUES (?)', [
      [start + 1000, Date.now(), 'mysql'],
    ])
    await fleet.addNode()
    context.expect((await (await fleet.join(id, 'ann')).act(1)).result).toMatchObject({ damage: 100 })
  })

  test('a wait for one write, while the shard answers all else', async (context) => {
    const { fleet, proxy } = await setUp(context)
    const id = await fleet.create()
    const ann = await fleet.join(id, 'ann')
    const writing = proxy.hold(HIT_IS_WRITTEN)
    const ack = ann.act(1)
    const write = await writing
    await sleep(700)
    write.release()
    await ack
    await ann.act(2)
    const { outages } = (await explained(fleet, id, 'ann')).evidence.record
    context.expect(outages).not.toEqual([])
  })
})
