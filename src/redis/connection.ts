import { isIP } from 'node:net'
import type { ConnectionOptions } from 'node:tls'
import { Cluster, Redis, type RedisOptions } from 'ioredis'
import { LasthitError } from '../protocol/errors.js'
import { readCaFile } from '../runtime/ca-file.js'
import { within } from '../runtime/deadline.js'
import type { Settings } from '../runtime/settings.js'
import { parseRedisUrl, type RedisTarget } from './url.js'

export const REDIS_SETTINGS = ['redisUrl', 'redisCaFile'] as const
export type RedisSettings = Pick<Settings, (typeof REDIS_SETTINGS)[number]>
export type RedisClient = Redis | Cluster

const START_MS = 15_000
const PROBE_KEY = 'lasthit:{}:probe'
const PROBE = `redis.call('TIME') redis.call('SET', KEYS[1], '', 'PX', 1) redis.call(ARGV[1], KEYS[1], '')`

const retryDelayMs = (attempt: number): number => Math.min(attempt * 50, 500)

/** Commands fail at once while Redis is away. Callers try again by themselves, so nothing queues up here. */
const OPTIONS = {
  lazyConnect: true,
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

/** In a Cluster a plain PUBLISH would go to every server. */
export function publishCommandOf(client: RedisClient): 'PUBLISH' | 'SPUBLISH' {
  return client.isCluster ? 'SPUBLISH' : 'PUBLISH'
}

/** Connects, or throws why not. From then on the client reconnects by itself. */
export async function connectRedis({ redisUrl, redisCaFile }: RedisSettings): Promise<RedisClient> {
  const target = parseRedisUrl(redisUrl)
  const client = createClient(target, tlsOf(target, redisCaFile))
  const start = async (): Promise<void> => {
    await connect(client)
    await checkTopology(client, target)
    await client.eval(PROBE, 1, PROBE_KEY, publishCommandOf(client))
  }
  try {
    await within(START_MS, start(), () => new Error(`no answer in ${START_MS} ms`))
    return client
  } catch (error) {
    client.disconnect()
    throw error instanceof LasthitError ? error : startFailure(error as Error, target)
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

/** ioredis would try for ever, and tells what went wrong only in events. */
function connect(client: RedisClient): Promise<void> {
  return new Promise((resolve, reject) => {
    let cause: Error | undefined
    for (const event of ['sentinelError', 'node error']) {
      client.on(event, (error: Error) => {
        cause = error
      })
    }
    const fail = (error: Error): void => reject(cause ?? error)
    client.on('error', fail)
    client.connect().then(resolve, fail)
  })
}

async function checkTopology(client: RedisClient, { topology }: RedisTarget): Promise<void> {
  // Hosted services may withhold INFO, and the probe finds most of this too, in Redis's own words.
  const info = await client.info('server').catch(() => '')
  const mode = /^(?:redis|server)_mode:(sentinel|cluster)/m.exec(info)?.[1]
  if (mode && topology === 'standalone')
    throw new LasthitError(
      'bad_settings',
      `LASTHIT_REDIS_URL: leads to a ${mode}; begin it with redis+${mode}://`,
    )
  if (topology === 'cluster' && /^redis_version:[1-6]\./m.test(info))
    throw new LasthitError('bad_settings', 'LASTHIT_REDIS_URL: a Cluster needs Redis 7, for sharded pub/sub')
}

function startFailure({ message }: Error, { password, sentinelPassword }: RedisTarget): LasthitError {
  let why = message
  // A server that does not know a command repeats its arguments.
  for (const secret of [password, sentinelPassword]) if (secret) why = why.replaceAll(`'${secret}'`, "'…'")
  return /WRONGPASS|NOAUTH|NOPERM|ACL|certificate/.test(why)
    ? new LasthitError('store_denied', `Redis: ${why}`)
    : redisUnavailable(new Error(why))
}
