import { randomBytes } from 'node:crypto'
import { rmSync } from 'node:fs'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createConnection } from 'mysql2/promise'
import { type Stack, type StackOptions, startStack } from '../../src/cli/stack/index.js'

export interface Stores {
  redisUrl: string
  mysqlUrls: string[]
}

/** New, empty databases on the run's shared MariaDB. The Redis is shared as it is: never flush it. */
export async function freshStores({ shards = 2 } = {}): Promise<Stores> {
  const { TEST_REDIS_URL: redisUrl, TEST_MYSQL_URL: mysqlUrl } = process.env
  if (!redisUrl || !mysqlUrl) throw new Error('Shared stores exist only under vitest. Use privateStores().')
  const prefix = `test_${randomBytes(6).toString('hex')}`
  const names = Array.from({ length: shards }, (_, shard) => `${prefix}_${shard}`)
  const connection = await createConnection(mysqlUrl)
  try {
    for (const name of names) await connection.query('CREATE DATABASE ??', [name])
  } finally {
    await connection.end()
  }
  return { redisUrl, mysqlUrls: names.map((pathname) => Object.assign(new URL(mysqlUrl), { pathname }).href) }
}

/** Servers of the caller's own, to kill, flush and restart. `stop()` also removes their data. */
export async function privateStores(options: Omit<StackOptions, 'dir'> = {}): Promise<Stack> {
  const { dir, remove } = await scratchFolder()
  const stack = await startStack({ ...options, dir }).catch(async (error) => {
    await remove()
    throw error
  })
  async function stop() {
    // The data is about to go, so a clean shutdown would only cost time.
    await Promise.all([stack.redis, ...stack.mysqlServers].map((server) => server.kill()))
    await stack.stop()
    await remove()
  }
  return { ...stack, stop }
}

export async function scratchFolder() {
  const dir = await mkdtemp(join(tmpdir(), 'lasthit-'))
  const removeNow = () => rmSync(dir, { recursive: true, force: true, maxRetries: 3 })
  // A run that throws or is interrupted would otherwise leave over 100 MB per server behind.
  process.setMaxListeners(process.getMaxListeners() + 1).once('exit', removeNow)
  async function remove() {
    process.off('exit', removeNow)
    await rm(dir, { recursive: true, force: true })
  }
  return { dir, remove }
}
