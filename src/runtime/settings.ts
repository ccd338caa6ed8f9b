import { z } from 'zod'
import { LasthitError } from '../protocol/errors.js'

const DAY_MS = 24 * 60 * 60 * 1000

const required = (what: string): { error: (issue: { input: unknown }) => string | undefined } => ({
  error: ({ input }) => (input === undefined ? `is not set; it takes ${what}` : undefined),
})
const count = (fallback: number, least = 1): z.ZodDefault<z.ZodCoercedNumber> =>
  z.coerce.number().int().min(least).default(fallback)
const apiKey = z.string(required('the bearer key for the HTTP API')).min(1)
const httpUrl = z.url({ protocol: /^https?$/ })
const mysqlUrl = z
  .url({ protocol: /^mysql$/, abort: true, error: 'must be mysql://user:password@host:port/database' })
  .refine((url) => new URL(url).pathname.length > 1, 'must name a database')

/** Each setting is read from `LASTHIT_` and its name in capitals, unless it is passed in. */
const settingsSchema = z.object({
  redisUrl: z.string(required('a redis:// URL')),
  redisCaFile: z.string().optional(),
  mysqlUrls: z.preprocess(
    (value) => (typeof value === 'string' ? value.split(',').map((url) => url.trim()) : value),
    z.array(mysqlUrl, required('mysql:// URLs, comma-separated, in shard order')).min(1).max(256),
  ),
  mysqlTls: z.union([z.boolean(), z.stringbool()]).default(false),
  mysqlCaFile: z.string().optional(),
  tokenSecret: z
    .string()
    .refine((secret) => Buffer.byteLength(secret) >= 32, 'must be 32 bytes or more')
    .optional(),
  jwksUrl: httpUrl.optional(),
  apiKey,
  readOnlyApiKey: apiKey.optional(),
  host: z.string().default('127.0.0.1'),
  port: z.coerce.number().int().min(0).max(65535).default(7400),
  transport: z.enum(['ws', 'uws']).default('ws'),
  logLevel: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  actionsPerSecond: count(30),
  commandsPerPlayer: count(200_000),
  connectionsPerNode: count(20_000),
  connectionsPerPlayer: count(16),
  joinTimeoutMs: count(10_000),
  sendBufferBytes: count(1024 * 1024),
  drainMs: z.coerce.number().int().min(0).max(15_000).default(10_000),
  publicSpectators: z.union([z.boolean(), z.stringbool()]).default(false),
  spectatorTickMs: count(250, 50),
  spectatorDelayMs: count(0, 0),
  replyCacheMs: count(60 * 60 * 1000),
  // A freed key would let a node that thaws after a long freeze write a second history.
  keepLogsMs: count(30 * DAY_MS, 2 * DAY_MS),
  webhookUrl: httpUrl.optional(),
  webhookSecret: z.string().optional(),
  webhookTimeoutMs: z.coerce.number().int().min(100).max(60_000).default(15_000),
})

export type Settings = z.infer<typeof settingsSchema>
export type Environment = Readonly<Record<string, string | undefined>>

export const SETTING_NAMES = settingsSchema.keyof().options

export function variableOf(setting: string): string {
  return `LASTHIT_${setting.replace(/[A-Z]/g, '_$&').toUpperCase()}`
}

/** Reads the named settings, and reports every fault at once. No message repeats a value. */
export function readSettings<Name extends keyof Settings>(
  names: readonly Name[],
  given: Partial<Settings>,
  environment: Environment,
): Pick<Settings, Name> {
  const settings: Partial<Record<Name, unknown>> = {}
  const faults: string[] = []
  for (const name of names) {
    const parsed = settingsSchema.shape[name].safeParse(
      given[name] ?? (environment[variableOf(name)] || undefined),
    )
    settings[name] = parsed.data
    if (parsed.error) faults.push(`${variableOf(name)}: ${parsed.error.issues[0]?.message}`)
  }
  if (faults.length > 0) throw new LasthitError('bad_settings', faults.join('\n'))
  return settings as Pick<Settings, Name>
}
