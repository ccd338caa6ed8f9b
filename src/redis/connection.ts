import { type Cluster, Redis, type RedisOptions } from 'ioredis'
import { LasthitError } from '../protocol/errors.js'
import type { Settings } from '../runtime/settings.js'

export const REDIS_SETTINGS = ['redisUrl', 'redisCaFile'] as const
export type RedisSettings = Pick<Settings, (typeof REDIS_SETTINGS)[number]>
export type RedisClient = Redis | Cluster

/** Commands fail at once while Redis is away. Callers try again by themselves, so nothing queues up here. */
const OPTIONS: RedisOptions = {
  lazyConnect: true,
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  maxRetriesPerRequest: 0,
  connectTimeout: 3000,
  commandTimeout: 2000,
  socketTimeout: 3000,
  retryStrategy: (attempt) => Math.min(attempt * 50, 500),
  reconnectOnError: (error) => error.message.includes('READONLY'),
}

export function redisUnavailable(cause: unknown): LasthitError {
  return new LasthitError('unavailable', `Redis is unavailable: ${(cause as Error).message}`)
}

/** Connects, or throws why not. From then on the client reconnects by itself. */
export async function connectRedis({ redisUrl }: RedisSettings): Promise<RedisClient> {
  if (!/^rediss?:\/\//.test(redisUrl)) {
    throw new LasthitError('bad_settings', 'LASTHIT_REDIS_URL: must begin with redis:// or rediss://')
  }
  const client = new Redis(redisUrl, OPTIONS)
  let cause: unknown
  client.on('error', (error) => {
    cause = error
  })
  try {
    await client.connect()
    return client
  } catch (error) {
    client.disconnect()
    throw redisUnavailable(cause ?? error)
  }
}
