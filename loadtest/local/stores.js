import { rmSync } from 'node:fs'
import { mkdir, mkdtemp } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Redis } from 'ioredis'
import { startStack } from '../../dist/cli/stack/index.js'
import { THIS_BUILD } from './build.js'

/** Beside the project and not in /tmp, which is often a RAM disk where a flush costs nothing. */
export const RESULTS_DIR = fileURLToPath(new URL('../results', import.meta.url))

/** A caller's own settings could point a local run at real stores or a real webhook. */
export function forgetLasthitVariables() {
  for (const name of Object.keys(process.env)) if (name.startsWith('LASTHIT_')) delete process.env[name]
}

/** A private Redis and a MariaDB with two shards, in a folder that goes when this process does. */
export async function startStores(parentDir) {
  await mkdir(parentDir, { recursive: true })
  const dir = await mkdtemp(join(parentDir, 'stores-'))
  process.once('exit', () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }))
  const stack = await startStack({ dir, say: console.error })
  const { redis, redisUrl, mysqlUrls, tokenSecret, apiKey } = stack
  const [mysql] = stack.mysqlServers

  async function wipeRedis() {
    const client = new Redis(redisUrl)
    await client.flushall().finally(() => client.disconnect())
  }

  async function emptyShards(build = THIS_BUILD) {
    for (const url of mysqlUrls) {
      const name = new URL(url).pathname.slice(1)
      await mysql.admin('DROP DATABASE ??', [name])
      await mysql.createDatabase(name)
    }
    const { migrate } = await build.load()
    await migrate({ mysqlUrls })
  }

  const settings = { redisUrl, mysqlUrls, tokenSecret, apiKey }
  return { dir, settings, redis, mysql, wipeRedis, emptyShards, stop: stack.stop }
}
