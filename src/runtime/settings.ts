import { z } from 'zod'
import { LasthitError } from '../protocol/errors.js'
import { type Environment, isMisspelling, readVariable, strayVariables } from './environment.js'

const DAY_MS = 24 * 60 * 60 * 1000

const required = (what: string): { error: (issue: { input: unknown }) => string | undefined } => ({
  error: ({ input }) => (input === undefined ? `is not set; it takes ${what}` : undefined),
})
const whole = z.coerce.number('must be a whole number, with no unit').int()
const count = (fallback: number, least = 1): z.ZodDefault<z.ZodCoercedNumber> =>
  whole.min(least).default(fallback)
const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false')
const apiKey = z
  .string(required('the bearer key for the HTTP API'))
  .regex(/^[ -~]{16,}$/, 'must be 16 or more characters of ASCII; make one with: openssl rand -hex 32')
// `fetch` refuses a URL with a login at every call, and repeats it in its error.
const httpUrl = z
  .url({ protocol: /^https?$/, abort: true, error: 'must be an http or https URL' })
  .refine((url) => !new URL(url).username && !new URL(url).password, 'must hold no user or password')
const mysqlUrl = z
  .url({ protocol: /^mysql$/, abort: true, error: 'must be mysql://user:password@host:port/database' })
  .refine((url) => new URL(url).pathname.length > 1, 'must name a database')

/** Each setting is read from `LASTHIT_` and its name in capitals, unless it is passed in. `npm run docs` lists them. */
export const settingsSchema = z.object({
  redisUrl: z
    .string(required('a redis:// URL'))
    .describe('Required. `redis://…`, or TLS, Sentinel or Cluster.'),
  redisCaFile: z
    .string()
    .optional()
    .describe('A private authority to trust for Redis: a file, or its PEM text.'),
  mysqlUrls: z
    .preprocess(
      (value) => (typeof value === 'string' ? value.trim().split(/\s*[,\n]\s*/) : value),
      z.array(mysqlUrl, required('mysql:// URLs, comma-separated, in shard order')).min(1).max(256),
    )
    .describe(
      'Required. `mysql://user:password@host/database` for each shard, in shard order, with commas or line breaks between. Percent-encode a comma in a password.',
    ),
  mysqlTls: flag.default(false).describe('Connect to MySQL over TLS.'),
  mysqlCaFile: z
    .string()
    .optional()
    .describe('A private authority to trust for MySQL, likewise. It turns TLS on.'),
  tokenSecret: z
    .string()
    .refine((secret) => Buffer.byteLength(secret) >= 32, 'must be 32 bytes or more')
    .optional()
    .describe(
      'The HS256 secret for tickets, 32 bytes or more. Required without a JWKS URL or `verifyTicket`.',
    ),
  jwksUrl: httpUrl.optional().describe('Public keys, for tickets signed with rotating keys.'),
  apiKey: apiKey.describe(
    'Required. The bearer key for the HTTP API. Make it random, and 16 characters or more.',
  ),
  readOnlyApiKey: apiKey.optional().describe('A second key, with the role `support`.'),
  host: z.string().default('127.0.0.1').describe('The address for HTTP and WebSocket.'),
  port: whole.min(0).max(65535).default(7400).describe('Their port.'),
  transport: z
    .enum(['ws', 'uws'])
    .default('ws')
    .describe('`ws`, or `uws` for uWebSockets.js, which takes less CPU and memory and is installed apart.'),
  logLevel: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['debug', 'info', 'warn', 'error', 'silent']))
    .default('info')
    .describe('`debug`, `info`, `warn`, `error` or `silent`.'),
  actionsPerSecond: count(30).describe('For one player in one battle on one node.'),
  commandsPerPlayer: count(200_000).describe(
    'What one player may add to a battle’s log. A command counts once for each 128 bytes or part of them.',
  ),
  connectionsPerNode: count(20_000).describe('Sockets on one node. Spectators may take half.'),
  connectionsPerPlayer: count(16).describe('One player’s sockets on one node.'),
  joinTimeoutMs: count(10_000).describe('How long a new socket has to send `join`.'),
  sendBufferBytes: count(1024 * 1024).describe('Unsent bytes at which a socket is cut.'),
  compressJson: flag.default(true).describe('Accept `permessage-deflate` from JSON clients.'),
  drainMs: whole
    .min(0)
    .max(15_000)
    .default(10_000)
    .describe('The time over which a stopping node spreads its clients’ reconnects, up to 15000.'),
  publicSpectators: flag.default(false).describe('Anyone may watch everything, with no ticket.'),
  spectatorTickMs: count(250, 50).describe('The least time between a spectator’s ticks, from 50.'),
  spectatorDelayMs: count(0, 0).describe('How far spectators are behind the players.'),
  replyCacheMs: count(60 * 60 * 1000).describe('How long Redis keeps the replies to grants and spends.'),
  keepLogsMs: count(30 * DAY_MS, 2 * DAY_MS).describe(
    'How long an ended battle’s log is kept. At least two days, or a node that wakes from a long freeze could write a second history.',
  ),
  webhookUrl: httpUrl
    .optional()
    .describe('Where outcomes are posted: `http` or `https`, with no user or password.'),
  webhookSecret: z
    .string()
    .optional()
    .describe(
      '`whsec_` and 24 to 64 bytes in base64, or several with commas between. Required with a webhook URL.',
    ),
  webhookTimeoutMs: whole
    .min(100)
    .max(60_000)
    .default(15_000)
    .describe('How long a webhook waits for its answer, from 100 to 60000.'),
})

export type Settings = z.infer<typeof settingsSchema>

export const SETTING_NAMES = settingsSchema.keyof().options

export function variableOf(setting: string): string {
  return `LASTHIT_${setting.replace(/[A-Z]/g, '_$&').toUpperCase()}`
}

/** The `LASTHIT_` variables that are no setting. */
export function unknownVariables(environment: Environment): string[] {
  return strayVariables(SETTING_NAMES.map(variableOf), environment)
}

function readSetting(name: keyof Settings, given: unknown, environment: Environment): unknown {
  const variable = variableOf(name)
  const value = given ?? readVariable(variable, environment)
  const misspelt = unknownVariables(environment).find((stray) => isMisspelling(stray, variable))
  if (value === undefined && misspelt) throw new Error(`is not set, but ${misspelt} is; rename it`)
  const { data, error } = settingsSchema.shape[name].safeParse(value)
  if (error) throw new Error(error.issues[0]?.message)
  return data
}

/** Reads the named settings, and reports every fault at once. No message repeats a value. */
export function readSettings<Name extends keyof Settings>(
  names: readonly Name[],
  given: Partial<Settings>,
  environment: Environment,
): Pick<Settings, Name> {
  const settings: Partial<Record<keyof Settings, unknown>> = {}
  const faults: string[] = []
  for (const name of names) {
    try {
      settings[name] = readSetting(name, given[name], environment)
    } catch (error) {
      faults.push(`${variableOf(name)}: ${(error as Error).message}`)
    }
  }
  if (settings.readOnlyApiKey && settings.readOnlyApiKey === settings.apiKey)
    faults.push('LASTHIT_READ_ONLY_API_KEY: is the same as LASTHIT_API_KEY, so it could write')
  if (faults.length > 0) throw new LasthitError('bad_settings', faults.join('\n'))
  return settings as Pick<Settings, Name>
}
