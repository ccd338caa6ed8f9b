import { closeSync, existsSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { lockFile } from './lock.js'
import { type MysqlServer, startMysql } from './mysql.js'
import { type RedisServer, startRedis } from './redis.js'
import { keptSecret } from './secret.js'
import { endOrphan, type ServerOptions, type ServerProcess } from './server-process.js'

export { type MysqlServer, startMysql } from './mysql.js'
export { type RedisOptions, type RedisServer, startRedis } from './redis.js'
export type { ServerOptions, ServerProcess } from './server-process.js'

export interface StackOptions {
  /** Holds data, credentials and logs from one start to the next. Created if missing. */
  readonly dir: string
  readonly shards?: number
  /** Gives each shard a server of its own, where by default they are databases on one. */
  readonly serverPerShard?: boolean
  /** Cancels the start, leaving no process behind. It has no effect on a stack that has started. */
  readonly signal?: AbortSignal
  /** Told about slow steps. */
  readonly say?: (line: string) => void
}

export interface Stack {
  readonly redisUrl: string
  /** One database per shard, empty until migrated. */
  readonly mysqlUrls: string[]
  readonly tokenSecret: string
  readonly apiKey: string
  readonly redis: RedisServer
  readonly mysqlServers: readonly MysqlServer[]
  stop(): Promise<void>
}

const MAX_SHARDS = 64

/** Starts a private Redis and MariaDB as children of this process. */
export async function startStack(options: StackOptions): Promise<Stack> {
  const { shards = 2, serverPerShard = false, signal, say } = options
  if (!Number.isInteger(shards) || shards < 1 || shards > MAX_SHARDS) {
    throw new Error(`The local stack runs 1 to ${MAX_SHARDS} shards, not ${shards}.`)
  }
  const dir = resolve(options.dir)
  const lockFd = await claimFolder(dir, signal)
  const starts: Promise<ServerProcess>[] = []
  let stopped: Promise<void> | undefined

  function stop(): Promise<void> {
    // Waits for servers that are still starting, so that none is left behind when another one fails.
    stopped ??= Promise.allSettled(starts.map(async (start) => (await start).stop())).then(() =>
      closeSync(lockFd),
    )
    return stopped
  }

  function start<T extends ServerProcess>(
    name: string,
    startServer: (options: ServerOptions) => Promise<T>,
  ): Promise<T> {
    const serverDir = join(dir, name)
    const cleared = existsSync(serverDir) ? endOrphan(serverDir) : Promise.resolve()
    const started = cleared.then(() => startServer({ dir: serverDir, signal, say }))
    starts.push(started)
    return started
  }

  try {
    const tokenSecret = await keptSecret(join(dir, 'token-secret'))
    const apiKey = await keptSecret(join(dir, 'api-key'))
    const redis = await start('redis', startRedis)
    const mysqlServers = await Promise.all(
      Array.from({ length: serverPerShard ? shards : 1 }, (_, index) => start(`mysql-${index}`, startMysql)),
    )
    const mysqlUrls: string[] = []
    for (const server of mysqlServers) {
      for (let count = 0; count < shards / mysqlServers.length; count++) {
        mysqlUrls.push(await server.createDatabase(`lasthit_${mysqlUrls.length}`))
      }
    }
    signal?.throwIfAborted()
    return { redisUrl: redis.url, mysqlUrls, tokenSecret, apiKey, redis, mysqlServers, stop }
  } catch (error) {
    await stop()
    // Ctrl-C may also have ended a short-lived program, whose failure is then beside the point.
    signal?.throwIfAborted()
    throw error
  }
}

async function claimFolder(dir: string, signal?: AbortSignal): Promise<number> {
  if (process.platform === 'win32') {
    throw new Error('The local stack does not run on Windows itself. Run it in WSL:\n\n  wsl --install\n')
  }
  // The folder holds secrets, and often sits in a repository that does not ignore it.
  const created = await mkdir(dir, { recursive: true, mode: 0o700 })
  if (created) await writeFile(join(dir, '.gitignore'), '*\n')
  const lockFd = await lockFile(join(dir, 'stack.lock'), 0, signal)
  if (lockFd === undefined) {
    throw new Error(`${dir} is in use by another local stack. Stop that one, or use another folder.`)
  }
  return lockFd
}
