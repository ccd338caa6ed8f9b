import { randomInt } from 'node:crypto'
import { isIP } from 'node:net'
import type { ConnectionOptions } from 'node:tls'
import { Cluster, Redis, type RedisOptions } from 'ioredis'
import { LasthitError } from '../../protocol/errors.js'
import { readCaFile } from '../../runtime/ca-file.js'
import type { Settings } from '../../runtime/settings.js'
import { explainFailure, makeFirstContact } from './first-contact.js'
import { parseRedisUrl, type RedisTarget } from './url.js'

export const REDIS_SETTINGS = ['redisUrl', 'redisCaFile'] as const
export type RedisSettings = Pick<Settings, (typeof REDIS_SETTINGS)[number]>
export type RedisClient = Redis | Cluster

const retryDelayMs = (attempt: number): number => Math.min(attempt * 50, 500)

/** Commands fail at once while Redis is away. Callers try again by themselves, so nothing queues up here. */
const OPTIONS = {
  lazyConnect: true,
  // It needs INFO, which hosts may rename.
  enableReadyCheck: false,
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  maxRetriesPerRequest: 0,
  connectTimeout: 3000,
  commandTimeout: 2000,
  socketTimeout: 3000,
  disconnectTimeout: 200,
  retryStrategy: retryDelayMs,
  reconnectOnError: (error) => error.message.includes('READONLY'),
} satisfies RedisOptions

export function redisUnavailable(cause: unknown): LasthitError {
  return new LasthitError('unavailable', `Redis is unavailable: ${(cause as Error).message}`)
}

/** A write, since a Redis that is full or read-only still answers PING. The key varies, to reach all of a Cluster. */
export async function probeRedis(redis: RedisClient): Promise<void> {
  await redis
    .set(`lasthit:probe:${randomInt(1024)}`, '', 'PX', 1)
    .catch((error) => Promise.reject(redisUnavailable(error)))
}

/** Connects, or throws why not. From then on the client reconnects by itself. */
export async function connectRedis({ redisUrl, redisCaFile }: RedisSettings): Promise<RedisClient> {
  const target = parseRedisUrl(redisUrl)
  const tls = tlsOf(target, redisCaFile)
  const client = createClient(target, tls)
  try {
    await makeFirstContact(client, target)
    return client
  } catch (error) {
    client.disconnect()
    throw error instanceof LasthitError ? error : await explainFailure(error as Error, target, tls)
  }
}

function tlsOf(
  { tls, tlsName, topology, hosts }: RedisTarget,
  caFile?: string,
): ConnectionOptions | undefined {
  if (!tls && caFile)
    throw new LasthitError(
      'bad_settings',
      'LASTHIT_REDIS_CA_FILE: needs a LASTHIT_REDIS_URL that begins with rediss',
    )
  const onlyHost = topology === 'standalone' ? hosts.find(({ host }) => !isIP(host))?.host : undefined
  return tls
    ? { ca: caFile && readCaFile('redisCaFile', caFile), servername: tlsName ?? onlyHost }
    : undefined
}

function createClient(target: RedisTarget, tls: ConnectionOptions | undefined): RedisClient {
  const { topology, hosts, username, password, db, name, sentinelUsername, sentinelPassword } = target
  const options = { ...OPTIONS, username, password, db, tls }
  if (topology === 'standalone') return new Redis({ ...options, ...hosts[0] })
  if (topology === 'sentinel') {
    return new Redis({
      ...options,
      ...{ name, sentinelUsername, sentinelPassword },
      sentinels: [...hosts],
      // This is what tells a primary from a replica, and sentinels need INFO anyway.
      enableReadyCheck: true,
      sentinelTLS: tls,
      enableTLSForSentinelMode: true,
      sentinelCommandTimeout: 1000,
      sentinelRetryStrategy: retryDelayMs,
      // A primary that the sentinels have replaced may go on answering.
      failoverDetector: true,
    })
  }
  return new Cluster([...hosts], {
    redisOptions: options,
    lazyConnect: true,
    enableOfflineQueue: false,
    // With one range of slots down, the others may still serve.
    enableReadyCheck: false,
    clusterRetryStrategy: retryDelayMs,
    retryDelayOnFailover: 0,
    retryDelayOnClusterDown: 0,
    maxRedirections: 4,
    slotsRefreshInterval: 5000,
    shardedSubscribers: true,
    shardedSubscriberHealthCheckInterval: 1000,
    // Names stay names, so that certificates are checked against them.
    dnsLookup: (host, resolved) => resolved(null, host),
  })
}
