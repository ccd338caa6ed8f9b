import { describe, it } from 'vitest'
import { startRedis } from '../../src/cli/stack/index.js'
import { createServer } from '../../src/index.js'
import { Bus } from '../../src/store/redis/bus.js'
import { connectRedis } from '../../src/store/redis/connection.js'
import { startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { startCluster, startSentinel } from '../support/redis-fleet.js'
import { freshStores, scratchFolder } from '../support/stores.js'
import { callRedis, isRedis6, startFight, until } from './fight.js'

const listOf = (addresses) => addresses.map(({ host, port }) => `${host}:${port}`).join(',')

async function fleetOn(redisUrl, onTestFinished) {
  const fleet = await startFleet({ nodes: 2, stores: { ...(await freshStores()), redisUrl } })
  onTestFinished(() => fleet.stop())
  return fleet
}

async function ownRedis(onTestFinished) {
  const { dir, remove } = await scratchFolder()
  const server = await startRedis({ dir, password: 'one for all' })
  onTestFinished(() => server.kill().then(remove))
  return server
}

/** Nodes mend a silence from MySQL, so a fight that goes on says nothing about pub/sub. This does. */
async function busOn(redisUrl, channel, onTestFinished) {
  const clients = [await connectRedis({ redisUrl }), await connectRedis({ redisUrl })]
  const bus = new Bus(clients[0], clients[1])
  const timer = setInterval(() => bus.mend(), 200)
  onTestFinished(() => {
    clearInterval(timer)
    for (const client of clients) client.disconnect()
  })
  const heard = new Set()
  bus.listen(channel, (message) => heard.add(message))
  return {
    carries: (message) =>
      until(`the bus to carry "${message}"`, async () => {
        await bus.publish(channel, message).catch(() => {})
        return heard.has(message)
      }),
  }
}

function bothNodesListen(server, battle, kind = '') {
  return until('both nodes to subscribe', async () => {
    const [channel] = await callRedis(server.url, 'PUBSUB', `${kind}CHANNELS`, `lasthit:{${battle}}*`)
    return channel && (await callRedis(server.url, 'PUBSUB', `${kind}NUMSUB`, channel))[1] === 2
  })
}

async function moveSlot(cluster, key) {
  const from = await cluster.primary(key)
  const owners = await Promise.all(['a', 'b', 'c'].map(cluster.primary))
  const to = owners.find((server) => server !== from)
  const slot = await callRedis(from.url, 'CLUSTER', 'KEYSLOT', key)
  const [fromId, toId] = await Promise.all([from, to].map(({ url }) => callRedis(url, 'CLUSTER', 'MYID')))
  await callRedis(to.url, 'CLUSTER', 'SETSLOT', slot, 'IMPORTING', fromId)
  await callRedis(from.url, 'CLUSTER', 'SETSLOT', slot, 'MIGRATING', toId)
  const keys = await callRedis(from.url, 'CLUSTER', 'GETKEYSINSLOT', slot, 100)
  await callRedis(
    from.url,
    'MIGRATE',
    '127.0.0.1',
    to.port,
    '',
    0,
    30_000,
    'AUTH',
    cluster.password,
    'KEYS',
    ...keys,
  )
  for (const { url } of [to, from]) await callRedis(url, 'CLUSTER', 'SETSLOT', slot, 'NODE', toId)
}

describe.concurrent('a fight on two nodes', () => {
  it('loses nothing when Sentinel replaces a killed primary, or a frozen one', async ({
    expect,
    onTestFinished,
  }) => {
    const redis = await startSentinel()
    onTestFinished(redis.stop)
    const urlOf = (name, sentinelPassword) =>
      `redis+sentinel://:${redis.password}@${listOf(redis.sentinels)}/${name}?sentinelPassword=${sentinelPassword}`
    const url = urlOf(redis.name, redis.sentinelPassword)
    const fleet = await fleetOn(url, onTestFinished)
    const bus = await busOn(url, 'probe', onTestFinished)
    const fight = await startFight(fleet, [0, 0, 1, 1])
    await Promise.all([fight.goesOn(), bus.carries('before')])

    await redis.failover()
    await Promise.all([fight.goesOn(), bus.carries('after')])
    await bothNodesListen(await redis.primary(), fight.id)

    await redis.heal()
    const frozen = await redis.primary()
    process.kill(frozen.pid, 'SIGSTOP')
    await until('a successor', async () => (await redis.primary()) !== frozen)
    await Promise.all([fight.goesOn(), bus.carries('past the frozen one')])
    await bothNodesListen(await redis.primary(), fight.id)
    await fight.finish()
    expect(await fleet.breaches()).toEqual([])

    const startWith = (redisUrl) => createServer({ ...fleet.settings, redisUrl })
    await expect(startWith(urlOf('other', redis.sentinelPassword))).rejects.toThrow('No such master')
    await expect(startWith(urlOf(redis.name, 'wrong'))).rejects.toThrow('WRONGPASS')
    const plain = `redis://:${redis.sentinelPassword}@${listOf(redis.sentinels.slice(0, 1))}`
    await expect(startWith(plain)).rejects.toThrow('begin it with redis+sentinel://')
  })

  it('loses nothing when a Cluster replaces the primary of its slot, or moves the slot', async ({
    expect,
    onTestFinished,
    skip,
  }) => {
    skip(await isRedis6())
    const redis = await startCluster()
    onTestFinished(redis.stop)
    const url = `redis+cluster://:${redis.password}@${listOf(redis.nodes.slice(0, 3))}`
    const fleet = await fleetOn(url, onTestFinished)
    const fights = [await startFight(fleet, [0, 0, 1, 1]), await startFight(fleet, [0, 1])]
    const key = `{${fights[0].id}}`
    const bus = await busOn(url, key, onTestFinished)
    await Promise.all([fights[0].goesOn(), bus.carries('before')])

    await redis.failover(key)
    await bus.carries('after')
    await fights[0].goesOn()
    await moveSlot(redis, key)
    await bus.carries('moved')
    for (const fight of fights) {
      await fight.goesOn()
      await bothNodesListen(await redis.primary(`{${fight.id}}`), fight.id, 'SHARD')
      await fight.finish()
    }
    expect(await fleet.breaches()).toEqual([])

    const survivor = await redis.primary(key)
    const plain = createServer({ ...fleet.settings, redisUrl: survivor.url })
    await expect(plain).rejects.toThrow('begin it with redis+cluster://')
  })

  it('waits while its primary is demoted, and goes on with no restart', async ({
    expect,
    onTestFinished,
  }) => {
    const [redis, other] = [await ownRedis(onTestFinished), await ownRedis(onTestFinished)]
    const fleet = await fleetOn(redis.url, onTestFinished)
    const fight = await startFight(fleet, [0, 1])
    await fight.goesOn()

    await callRedis(redis.url, 'REPLICAOF', '127.0.0.1', other.port)
    await fight.everyoneIs('waiting')
    await callRedis(redis.url, 'REPLICAOF', 'NO', 'ONE')
    await fight.everyoneIs('live')
    await bothNodesListen(redis, fight.id)
    await fight.finish()
    expect(await fleet.breaches()).toEqual([])
  })

  it('waits while Redis is dead, with the nodes unready but alive', async ({ expect, onTestFinished }) => {
    const redis = await ownRedis(onTestFinished)
    const fleet = await fleetOn(redis.url, onTestFinished)
    const fight = await startFight(fleet, [0, 1])
    const statusOf = async (path) => (await fleet.api('GET', path)).status

    await redis.kill()
    await fight.everyoneIs('waiting')
    expect([await statusOf('/healthz'), await statusOf('/readyz')]).toEqual([200, 503])
    await redis.restart()
    await fight.goesOn()
    await bothNodesListen(redis, fight.id)
    expect(await statusOf('/readyz')).toBe(200)
    await fight.finish()
  })
})

it.concurrent('a subscriber whose link dies without a word connects again', async ({
  expect,
  onTestFinished,
}) => {
  const { redisUrl } = await freshStores({ shards: 0 })
  const proxy = await startProxy(redisUrl)
  const clients = [await connectRedis({ redisUrl }), await connectRedis({ redisUrl: proxy.url })]
  onTestFinished(() => {
    for (const client of clients) client.disconnect()
    return proxy.stop()
  })
  const bus = new Bus(clients[0], clients[1])
  const heard = []
  const channel = `probe-${proxy.port}`
  const listeners = async () => (await callRedis(redisUrl, 'PUBSUB', 'NUMSUB', channel))[1]
  bus.listen(channel, (message) => heard.push(message))
  await until('the subscription', async () => (await listeners()) === 1)

  // The link stays open at both ends, and nothing more gets through to Redis on it.
  const held = proxy.hold(/ping/i)
  await bus.mend()
  await held
  await until('a second link to subscribe', async () => (await listeners()) === 2)
  await bus.publish(channel, 'again')
  await expect.poll(() => heard).toEqual(['again'])
})
