import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Redis } from 'ioredis'
import { freePort } from '../../src/cli/stack/free-port.js'
import { type RedisServer, startRedis } from '../../src/cli/stack/index.js'
import { scratchFolder } from './stores.js'

export type SentinelFleet = Awaited<ReturnType<typeof startSentinel>>
export type ClusterFleet = Awaited<ReturnType<typeof startCluster>>

type Role = ['master', offset: number] | ['slave', host: string, port: number, state: string, offset: number]

const HOST = '127.0.0.1'
const DOWN_AFTER_MS = 1_000
const SETTLE_TIMEOUT_MS = 90_000
const SLOTS = 16_384

/** A primary, a replica and three sentinels. */
export function startSentinel() {
  return withFleet(async ({ password, start, startData, stop }) => {
    const name = 'lasthit'
    const sentinelPassword = randomBytes(16).toString('hex')
    const servers = [await startData(), await startData()]
    await call(servers[1], 'REPLICAOF', HOST, servers[0].port)
    await until('the replica to sync', () => isSynced(servers[1]))
    const sentinels: RedisServer[] = []
    const config = [
      `sentinel monitor ${name} ${HOST} ${servers[0].port} 2`,
      `sentinel auth-pass ${name} ${password}`,
      `sentinel down-after-milliseconds ${name} ${DOWN_AFTER_MS}`,
      `sentinel failover-timeout ${name} ${2 * DOWN_AFTER_MS}`,
    ]
    while (sentinels.length < 3) {
      sentinels.push(await start({ password: sentinelPassword, config, args: ['--sentinel'] }))
    }

    const primary = () =>
      until('the sentinels to name one running primary', async () => {
        const addresses = await callAll<string[]>(sentinels, 'SENTINEL', 'GET-MASTER-ADDR-BY-NAME', name)
        return servers.find(
          ({ port, running }) => running && addresses.every(([, at]) => Number(at) === port),
        )
      })

    /** Brings a killed server back as the replica, and waits until the fleet could fail over again. */
    async function heal() {
      const current = await primary()
      const [replica] = servers.filter((server) => server !== current)
      if (!replica.running) {
        await replica.restart()
        await call(replica, 'REPLICAOF', HOST, current.port)
      }
      await until('the sentinels to know each other and the replica', async () => {
        await callAll(sentinels, 'SENTINEL', 'CKQUORUM', name)
        const views = await callAll<string[][]>(sentinels, 'SENTINEL', 'REPLICAS', name)
        const isUp = (fields: string[]) => fields[fields.indexOf('flags') + 1] === 'slave'
        // Asked again, because an election that was under way may have swapped the two since.
        const leader = await primary()
        const standby = servers.find((server) => server !== leader)
        return views.every((replicas) => replicas.some(isUp)) && isSynced(standby)
      })
      await catchUp(servers)
    }

    await heal()
    return {
      name,
      password,
      sentinelPassword,
      sentinels: sentinels.map(address),
      servers,
      primary,
      heal,
      /** Kills the primary and waits until every sentinel names its successor. Can be repeated. */
      async failover() {
        await heal()
        await (await primary()).kill()
        await primary()
      },
      flush: () => flush(servers),
      stop,
    }
  })
}

/** Three primaries, each with a replica. */
export function startCluster() {
  return withFleet(async ({ password, startData, stop }) => {
    const servers: RedisServer[] = []
    while (servers.length < 6) {
      const busPort = await freePort()
      const server = await startData([
        'cluster-enabled yes',
        `cluster-port ${busPort}`,
        `cluster-node-timeout ${DOWN_AFTER_MS}`,
        'cluster-replica-validity-factor 0',
        'cluster-allow-replica-migration no',
      ])
      servers.push(server)
      await call(server, 'CLUSTER', 'SET-CONFIG-EPOCH', servers.length)
      if (servers.length > 1) await call(servers[0], 'CLUSTER', 'MEET', HOST, server.port, busPort)
    }
    const firstSlot = (index: number) => Math.floor((SLOTS * index) / 3)
    for (const index of [0, 1, 2]) {
      await call(servers[index], 'CLUSTER', 'ADDSLOTSRANGE', firstSlot(index), firstSlot(index + 1) - 1)
      const id = await call<string>(servers[index], 'CLUSTER', 'MYID')
      await until('the nodes to meet', () => call(servers[index + 3], 'CLUSTER', 'REPLICATE', id))
    }

    const running = () => servers.filter((server) => server.running)

    /** The server that owns this key's slot. */
    const primary = (key = '') =>
      until('the nodes to name one running primary', async () => {
        const slot = await call<number>(running()[0], 'CLUSTER', 'KEYSLOT', key)
        const states = await callAll<string>(running(), 'CLUSTER', 'INFO')
        const views = await callAll<[number, number, [string, number]][]>(running(), 'CLUSTER', 'SLOTS')
        const ports = views.map((ranges) => ranges.find(([from, to]) => from <= slot && slot <= to)?.[2][1])
        if (!states.every((state) => state.includes('cluster_state:ok'))) return undefined
        return running().find((server) => ports.every((port) => port === server.port))
      })

    /** Brings killed servers back as replicas, and waits until the fleet could fail over again. */
    async function heal() {
      for (const server of servers) if (!server.running) await server.restart()
      await until('every node to see three synced replicas', async () => {
        const views = await callAll<string>(servers, 'CLUSTER', 'NODES')
        const synced = (await Promise.all(servers.map(isSynced))).filter(Boolean)
        return (
          synced.length === 3 &&
          views.every((view) => view.match(/slave /g)?.length === 3 && !/fail/.test(view))
        )
      })
      await catchUp(servers)
      await primary()
    }

    await heal()
    return {
      password,
      nodes: servers.map(address),
      servers,
      primary,
      heal,
      /** Kills the primary that owns this key and waits until every node names its successor. Can be repeated. */
      async failover(key?: string) {
        await heal()
        await (await primary(key)).kill()
        await primary(key)
      },
      flush: () => flush(servers),
      stop,
    }
  })
}

async function withFleet<T>(build: (fleet: Awaited<ReturnType<typeof emptyFleet>>) => Promise<T>) {
  const fleet = await emptyFleet()
  return build(fleet).catch(async (error) => {
    await fleet.stop()
    throw error
  })
}

async function emptyFleet() {
  const { dir, remove } = await scratchFolder()
  const password = randomBytes(16).toString('hex')
  const started: RedisServer[] = []
  async function start(options: { password: string; config: string[]; args?: string[] }) {
    const server = await startRedis({ ...options, dir: join(dir, String(started.length)) })
    started.push(server)
    return server
  }
  const startData = (config: string[] = []) =>
    start({
      password,
      config: [
        `masterauth ${password}`,
        'repl-diskless-sync-delay 0',
        'repl-ping-replica-period 1',
        ...config,
      ],
    })
  async function stop() {
    await Promise.all(started.map((server) => server.kill()))
    await remove()
  }
  return { password, start, startData, stop }
}

function address({ port }: RedisServer) {
  return { host: HOST, port }
}

async function flush(servers: RedisServer[]) {
  for (const server of servers.filter(({ running }) => running)) {
    const [role] = await call<Role>(server, 'ROLE')
    if (role === 'master') await call(server, 'FLUSHALL')
  }
}

async function isSynced(server: RedisServer) {
  return (await call<string>(server, 'INFO', 'replication')).includes('master_link_status:up')
}

/** A link reads as up before writes flow on it, so wait for each replica to pass where its primary is now. */
async function catchUp(servers: RedisServer[]) {
  const before = await callAll<Role>(servers, 'ROLE')
  const offsets = new Map(
    before.map((role, index) => [servers[index].port, role[0] === 'master' ? role[1] : 0]),
  )
  await until('the replicas to catch up', async () => {
    const roles = await callAll<Role>(servers, 'ROLE')
    return roles.every((role) => role[0] === 'master' || role[4] > (offsets.get(role[2]) ?? 0))
  })
}

async function call<T>(server: RedisServer, command: string, ...args: (string | number)[]) {
  const redis = new Redis(server.url, {
    retryStrategy: null,
    enableReadyCheck: false,
    commandTimeout: 10_000,
  })
  // The command's own rejection reports a failed connection.
  redis.on('error', () => {})
  try {
    return (await redis.call(command, ...args)) as T
  } finally {
    redis.disconnect()
  }
}

function callAll<T>(servers: RedisServer[], command: string, ...args: (string | number)[]) {
  return Promise.all(servers.map((server) => call<T>(server, command, ...args)))
}

async function until<T>(what: string, look: () => Promise<T | false | undefined>): Promise<T> {
  const deadlineMs = performance.now() + SETTLE_TIMEOUT_MS
  let cause: unknown
  while (performance.now() < deadlineMs) {
    try {
      const found = await look()
      if (found) return found
    } catch (error) {
      cause = error
    }
    await sleep(100)
  }
  throw new Error(`Gave up waiting for ${what}.`, { cause })
}
