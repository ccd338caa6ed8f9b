import { LasthitError } from '../../protocol/errors.js'

export type Topology = 'standalone' | 'sentinel' | 'cluster'

export interface RedisTarget {
  readonly topology: Topology
  readonly tls: boolean
  readonly hosts: readonly { readonly host: string; readonly port: number }[]
  readonly username?: string
  readonly password?: string
  readonly db: number
  /** What the sentinels call the primary. */
  readonly name?: string
  readonly sentinelUsername?: string
  readonly sentinelPassword?: string
  /** The name that certificates must carry, for servers that are announced by address. */
  readonly tlsName?: string
}

const FORMS: Record<Topology, string> = {
  standalone: 'redis://user:password@host:port/db',
  sentinel: 'redis+sentinel://user:password@host:port,host:port/name/db',
  cluster: 'redis+cluster://user:password@host:port,host:port',
}
const PATHS: Record<Topology, RegExp> = {
  standalone: /^\/?(?<db>\d*)$/,
  sentinel: /^\/(?<name>[^/]+)\/?(?<db>\d*)$/,
  cluster: /^\/?$/,
}
const URL_PARTS = /^(?:redis|valkey)(s?)(?:\+(sentinel|cluster))?:\/\/([^/?#]*@)?([^/?#@]+)([^#]*)$/

/** No message repeats a part of the URL: after one unescaped character, any part may be the password. */
function badUrl(why: string): LasthitError {
  return new LasthitError('bad_settings', `LASTHIT_REDIS_URL: ${why}`)
}

export function parseRedisUrl(text: string): RedisTarget {
  const [, secure, kind, login = '', hostList, rest] = URL_PARTS.exec(text) ?? []
  const topology = (kind ?? 'standalone') as Topology
  const forms = hostList ? FORMS[topology] : Object.values(FORMS).join(' or ')
  const malformed = badUrl(`must be like ${forms}, with rediss for TLS and the password percent-encoded`)
  const decode = (part = ''): string | undefined => {
    try {
      return decodeURIComponent(part) || undefined
    } catch {
      throw malformed
    }
  }

  const urls = (hostList ?? '').split(',').map((host) => {
    const url = URL.parse(`redis://${login}${host}${rest}`)
    if (!hostList || !url?.hostname) throw malformed
    return url
  })
  const { username, password, pathname, searchParams } = urls[0] as URL
  const path = PATHS[topology].exec(pathname)
  if (!path || (topology === 'standalone' && urls.length > 1)) throw malformed
  const known = [
    ...(secure ? ['tlsName'] : []),
    ...(topology === 'sentinel' ? ['sentinelUsername', 'sentinelPassword'] : []),
  ]
  if ([...searchParams.keys()].some((name) => !known.includes(name)))
    throw badUrl(`this form takes ${known.length > 0 ? `only ${known.join(', ')}` : 'nothing'} after a ?`)

  return {
    topology,
    tls: secure === 's',
    hosts: urls.map(({ hostname, port }) => ({
      host: hostname.replace(/^\[|\]$/g, ''),
      port: Number(port || (topology === 'sentinel' ? 26379 : 6379)),
    })),
    username: decode(username),
    password: decode(password),
    db: Number(path.groups?.db ?? 0),
    name: decode(path.groups?.name),
    ...Object.fromEntries(searchParams),
  }
}
