import { mkdir, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { findProgram } from './programs.js'
import { keptSecret } from './secret.js'
import { type ServerOptions, ServerProcess } from './server-process.js'

export interface RedisOptions extends ServerOptions {
  /** For servers that must share one. By default it is generated and kept in `dir`. */
  readonly password?: string
  /** Extra lines for the configuration file, which unlike `args` other users cannot read. */
  readonly config?: readonly string[]
}

export type RedisServer = ServerProcess

/** Starts a Redis or Valkey that asks for a password and persists nothing. */
export async function startRedis(options: RedisOptions): Promise<RedisServer> {
  const dir = resolve(options.dir)
  const program = await findProgram('redis', options)
  await mkdir(dir, { recursive: true, mode: 0o700 })
  const password = options.password ?? (await keptSecret(join(dir, 'password')))
  const config = [
    'bind 127.0.0.1',
    `requirepass ${JSON.stringify(password)}`,
    'save ""',
    'appendonly no',
    'rdb-del-sync-files yes',
    'maxmemory-policy noeviction',
    ...(options.config ?? []),
  ]
  return ServerProcess.start(
    {
      dir,
      program,
      readyLine: /Ready to accept connections|Sentinel ID is/,
      prepare: () => writeFile(join(dir, 'redis.conf'), `${config.join('\n')}\n`, { mode: 0o600 }),
      args: (port) => ['./redis.conf', '--port', String(port), ...(options.args ?? [])],
      url: (port) => `redis://:${encodeURIComponent(password)}@127.0.0.1:${port}`,
    },
    options.signal,
  )
}
