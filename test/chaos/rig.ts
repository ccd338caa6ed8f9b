import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { type MysqlServer, startMysql } from '../../src/cli/stack/index.js'
import { BINARY, environmentOf } from '../support/node-process.js'
import { startSentinel } from '../support/redis-fleet.js'
import { scratchFolder } from '../support/stores.js'
import { type ChaosNode, createNode } from './node.js'

export type Rig = Awaited<ReturnType<typeof startRig>>

const SHARDS = 2
export const NODES = 4

/** Redis under Sentinel, a MariaDB server for each shard, and the nodes. `alter` is SQL to run on each shard first. */
export async function startRig({ binary = BINARY, alter = [] as readonly string[] }) {
  const { dir, remove } = await scratchFolder()
  const mysqlServers: MysqlServer[] = []
  const nodes: ChaosNode[] = []
  const startingRedis = startSentinel()
  async function stop() {
    await Promise.all(nodes.map((node) => node.stop()))
    await Promise.allSettled([
      startingRedis.then((redis) => redis.stop()),
      ...mysqlServers.map((server) => server.kill()),
    ])
    await remove()
  }
  async function startShards() {
    while (mysqlServers.length < SHARDS) {
      mysqlServers.push(await startMysql({ dir: join(dir, `mysql-${mysqlServers.length}`) }))
    }
    return Promise.all(mysqlServers.map((server) => server.createDatabase('lasthit')))
  }

  try {
    const startingShards = startShards()
    await Promise.allSettled([startingRedis, startingShards])
    const [redis, mysqlUrls] = await Promise.all([startingRedis, startingShards])
    const sentinels = redis.sentinels.map(({ host, port }) => `${host}:${port}`)
    const settings = {
      redisUrl: `redis+sentinel://:${redis.password}@${sentinels}/${redis.name}?sentinelPassword=${redis.sentinelPassword}`,
      mysqlUrls,
      tokenSecret: randomBytes(32).toString('hex'),
      apiKey: randomBytes(16).toString('hex'),
      logLevel: 'info',
    }
    await promisify(execFile)(process.execPath, [binary, 'migrate'], {
      env: environmentOf(settings),
      cwd: dir,
    })
    for (const server of mysqlServers) for (const statement of alter) await server.admin(statement)
    while (nodes.length < NODES) {
      const name = `node-${nodes.length}`
      nodes.push(await createNode({ name, dir, binary, settings, redisServers: redis.servers, mysqlServers }))
    }
    await Promise.all(nodes.map((node) => node.start()))
    return { settings, redis, mysqlServers, nodes, stop }
  } catch (error) {
    await stop()
    throw error
  }
}
