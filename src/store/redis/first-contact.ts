import { once } from 'node:events'
import { connect as connectTcp } from 'node:net'
import { type ConnectionOptions, connect as connectTls } from 'node:tls'
import type { Cluster, Redis } from 'ioredis'
import { LasthitError } from '../../protocol/errors.js'
import { within } from '../../runtime/deadline.js'
import type { RedisTarget } from './url.js'

const START_MS = 15_000
const DIAL_MS = 3000
const PROBE = `redis.call('TIME') redis.call('SET', KEYS[1], '', 'PX', 1) redis.call(ARGV[1], KEYS[1], '')`

/** Connects, and tries what a node needs: a script that writes and publishes. */
export function makeFirstContact(client: Redis | Cluster, target: RedisTarget): Promise<void> {
  const contact = async (): Promise<void> => {
    await connect(client)
    await checkTopology(client, target)
    await client.eval(PROBE, 1, 'lasthit:probe', client.isCluster ? 'SPUBLISH' : 'PUBLISH')
  }
  return within(START_MS, contact(), () => new Error(`no answer in ${START_MS} ms`))
}

/** ioredis would try for ever, and tells what went wrong only in events. */
function connect(client: Redis | Cluster): Promise<void> {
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

async function checkTopology(client: Redis | Cluster, { topology }: RedisTarget): Promise<void> {
  const fail = (why: string): never => {
    throw new LasthitError('bad_settings', `LASTHIT_REDIS_URL: ${why}`)
  }
  // Hosted services may withhold INFO, and the probe finds most of this too, in Redis's own words.
  const info = await client.info('server').catch(() => '')
  const mode = /^(?:redis|server)_mode:(sentinel|cluster)/m.exec(info)?.[1]
  if (mode && topology === 'standalone') fail(`leads to a ${mode}; begin it with redis+${mode}://`)
  if (topology === 'cluster' && /^redis_version:[1-6]\./m.test(info))
    fail('a Cluster needs Redis 7, for sharded pub/sub')
}

export async function explainFailure(
  error: Error,
  { hosts, password, sentinelPassword }: RedisTarget,
  tls: ConnectionOptions | undefined,
): Promise<LasthitError> {
  let why = error.message
  // That is all that ioredis says of a sentinel or a Cluster's server that it could not reach.
  if (why.includes('Connection is closed')) {
    const faults = await Promise.all(hosts.map((host) => dial(host, tls)))
    why = faults.find(Boolean) ?? why
  }
  // A server that does not know a command repeats its arguments.
  for (const secret of [password, sentinelPassword]) if (secret) why = why.replaceAll(`'${secret}'`, "'…'")
  return /WRONGPASS|NOAUTH|NOPERM|ACL|certificate/.test(why)
    ? new LasthitError('store_denied', `Redis: ${why}`)
    : new LasthitError('unavailable', `Redis is unavailable: ${why}`)
}

/** Returns what is wrong with a connection to this address, if anything. */
async function dial(address: { host: string; port: number }, tls?: ConnectionOptions): Promise<string> {
  const socket = tls ? connectTls({ ...address, ...tls }) : connectTcp(address)
  try {
    await within(DIAL_MS, once(socket, tls ? 'secureConnect' : 'connect'), () => new Error('no answer'))
    return ''
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException
    return `${address.host}:${address.port}: ${message || code}`
  } finally {
    socket.destroy()
  }
}
