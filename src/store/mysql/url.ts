import { isIP } from 'node:net'
import type { PoolOptions } from 'mysql2'
import { LasthitError } from '../../protocol/errors.js'

/** What the settings ask of every shard. */
export interface TlsSettings {
  readonly required?: boolean
  readonly ca?: string
}

export interface MysqlTarget {
  readonly address: { readonly host: string; readonly port: number } | { readonly path: string }
  /** Its `host` is the name that the server's certificate must carry. */
  readonly login: PoolOptions & { readonly host: string }
  /** In place of that, a name such as Cloud SQL's `project:instance`, which Node 26 refuses to check. */
  readonly commonName?: string
}

const PARAMETERS = ['ssl-mode', 'ssl', 'tlsName', 'allowPublicKeyRetrieval', 'socketPath', 'charset'] as const
type Parameters = Partial<Record<(typeof PARAMETERS)[number], string>>

const CHOICES: Partial<Record<keyof Parameters, readonly string[]>> = {
  'ssl-mode': ['DISABLED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'],
  ssl: ['true', 'false', '{"rejectUnauthorized":true}'],
  allowPublicKeyRetrieval: ['true', 'false'],
  charset: ['utf8mb4'],
}

/** Hosts and drivers spell one parameter as `ssl-mode`, `ssl_mode` and `sslMode`. */
const plain = (word: string): string => word.replace(/[-_]/g, '').toLowerCase()

function badUrl(why: string): LasthitError {
  return new LasthitError('bad_settings', `LASTHIT_MYSQL_URLS: ${why}`)
}

/** The driver gets no URL, because it would skip some parameters and let others change what its answers mean. */
export function parseMysqlUrl(text: string, { required = false, ca }: TlsSettings = {}): MysqlTarget {
  const url = new URL(text)
  const malformed = badUrl('a user, password or database must be percent-encoded')
  if (url.hash || url.pathname.includes('@') || [...url.searchParams.keys()].join().includes('@'))
    throw malformed
  const decode = (part: string): string => {
    try {
      return decodeURIComponent(part)
    } catch {
      throw malformed
    }
  }
  const given = readParameters(url)
  const { 'ssl-mode': mode, tlsName, socketPath } = given
  const isOff = mode === 'DISABLED' || given.ssl === 'false'
  const isOn =
    required || [ca, tlsName, mode !== 'DISABLED' && mode, given.ssl !== 'false' && given.ssl].some(Boolean)
  if (isOn && isOff) throw badUrl('ssl-mode or ssl turns TLS off, while another setting asks for it')
  if (mode === 'VERIFY_CA' && (!ca || tlsName))
    throw badUrl('ssl-mode=VERIFY_CA checks no name, so it needs LASTHIT_MYSQL_CA_FILE and takes no tlsName')
  const commonName = tlsName?.includes(':') && !isIP(tlsName) ? tlsName : undefined
  if (commonName && !ca) throw badUrl('a tlsName that is no host’s name needs LASTHIT_MYSQL_CA_FILE')

  const host = url.hostname.replace(/^\[|\]$/g, '')
  const password = decode(url.password)
  const allowPublicKeyRetrieval = given.allowPublicKeyRetrieval === 'true'
  const canSendPassword = isOn || socketPath || allowPublicKeyRetrieval || !password
  return {
    address: socketPath ? { path: socketPath } : { host, port: Number(url.port || 3306) },
    commonName,
    login: {
      host: commonName ? host : (tlsName ?? host),
      user: decode(url.username),
      database: decode(url.pathname.slice(1)),
      ...{ password, socketPath, allowPublicKeyRetrieval },
      ssl: isOn
        ? { ca, rejectUnauthorized: true, verifyIdentity: mode !== 'VERIFY_CA' && !commonName }
        : undefined,
      // This login would pass while the server remembers the password, and fail after the server's next restart.
      authPlugins: canSendPassword ? undefined : { caching_sha2_password: () => refuseLogin },
    },
  }
}

function refuseLogin(): Promise<never> {
  return Promise.reject(new Error('caching_sha2_password needs TLS or allowPublicKeyRetrieval'))
}

function readParameters({ searchParams }: URL): Parameters {
  const given: Parameters = {}
  for (const [key, value] of searchParams) {
    const name = PARAMETERS.find((known) => plain(known) === plain(key))
    if (!name) throw badUrl(`there is no parameter ${key}; a URL takes only ${PARAMETERS.join(', ')}`)
    if (name in given) throw badUrl(`${name} is given twice`)
    const choices = CHOICES[name]
    given[name] = choices ? choices.find((choice) => plain(choice) === plain(value)) : value
    if (!given[name]) throw badUrl(`${name} must be ${choices?.join(' or ') ?? 'given a value'}`)
  }
  return given
}
