import { z } from 'zod'
import { LasthitError } from '../protocol/errors.js'
import { MAX_DURATION_MS, MAX_PLAYERS, MAX_TICK_MS, MIN_TICK_MS, TICK_MS } from '../protocol/limits.js'
import { idSchema, parseOrThrow } from '../protocol/values.js'
import type { BaseConfig, Rules, Team } from '../rules/rules.js'
import { LOG_FORMAT } from './log-format.js'
import { Prices } from './prices.js'
import { callWithinLimit, RunawayError } from './time-limit.js'

/** Which boss of which revision of the catalog a config came from. */
export interface CatalogEntry {
  readonly id: string
  readonly revision: number
}

const MAX_OPEN_BATTLES = 100

const seatLimitSchema = z
  .strictObject({ group: idSchema, max: z.int().positive().max(MAX_OPEN_BATTLES) })
  .describe('A player who is in `max` open battles of this group can neither host nor join this one.')
export type SeatLimit = z.infer<typeof seatLimitSchema>

/** All that a battle pins when it is created. With its log, this decides everything that happens in it. */
export interface Definition {
  /** The format of the log that it began with. Battles of format 1 have none. */
  readonly format?: number
  readonly id: string
  readonly rules: string
  readonly version: number
  readonly config: BaseConfig
  readonly teams: readonly Team[]
  readonly host: string | null
  readonly seatLimit?: SeatLimit
  /** Set if anything costs or there is a seat limit. Other battles never touch their players' shards until they pay out. */
  readonly takesHolds?: true
  /** The hold that the host created the battle with. */
  readonly hostHold?: number
  /** Only if the request gave it. It paces what nodes send, and the fold never reads it. */
  readonly tickMs?: number
  readonly event: string | null
  readonly catalog: CatalogEntry | null
  /** Epoch milliseconds; null starts the battle at `createdAt`. */
  readonly startsAt: number | null
  readonly createdAt: number
  /** Set if it was created during maintenance, and so begins paused. */
  readonly maintenance?: { readonly message: string | null }
  /** Secret: whoever knows it can foresee every roll. */
  readonly seed: string
}

export type Draft = Omit<Definition, 'createdAt' | 'seed'>

export function tickMsOf(definition: Definition): number {
  return definition.tickMs ?? TICK_MS
}

const MAX_TAGS = 32

export const tagsSchema = z
  .array(idSchema)
  .max(MAX_TAGS)
  .refine((tags) => new Set(tags).size === tags.length, 'has a tag twice')
  .describe('Labels of your own, by which lists find the battle.')

export const battleRequestSchema = z.strictObject({
  rules: idSchema,
  version: z.int().positive().optional().describe('The newest that the node has, if left out.'),
  config: z.unknown().optional(),
  teams: z.array(z.strictObject({ id: idSchema, players: z.array(idSchema).min(1) })).optional(),
  host: idSchema.optional().describe('The player who called the battle.'),
  seatLimit: seatLimitSchema.optional(),
  event: idSchema.optional().describe('The event whose rankings this battle counts toward.'),
  tags: tagsSchema.optional(),
  tickMs: z
    .int()
    .min(MIN_TICK_MS)
    .max(MAX_TICK_MS)
    .optional()
    .describe(`The time between a player’s ticks. The catalog’s, or ${TICK_MS}, if left out.`),
  startsAt: z.iso.datetime({ offset: true }).optional(),
})
export type BattleRequest = z.infer<typeof battleRequestSchema> & { readonly catalog?: CatalogEntry }

const baseConfigSchema = z.looseObject({
  durationMs: z.int().positive().max(MAX_DURATION_MS),
  maxPlayers: z.int().positive().max(MAX_PLAYERS).optional(),
})

/** Checks a request against its rules, and fills in the config's defaults. */
export function draftBattle(id: string, request: Omit<BattleRequest, 'rules'>, rules: Rules): Draft {
  // As it will come back from MySQL.
  const config = JSON.parse(JSON.stringify(parseConfig(rules, request.config ?? {})))
  const { seatLimit, tickMs } = request
  const takesHolds = !checkCosts(rules, config).isFree || seatLimit !== undefined
  const teams = request.teams ?? []
  checkTeams(teams, rules)
  return {
    format: LOG_FORMAT,
    id,
    rules: rules.name,
    version: rules.version,
    config,
    teams,
    host: request.host ?? null,
    ...(takesHolds && { takesHolds, seatLimit }),
    ...(tickMs && { tickMs }),
    event: request.event ?? null,
    catalog: request.catalog ?? null,
    startsAt: request.startsAt === undefined ? null : Date.parse(request.startsAt),
  }
}

function parseConfig(rules: Rules, config: unknown): BaseConfig {
  const schema = z.object({
    config: rules.config.pipe(baseConfigSchema as z.ZodType<BaseConfig, BaseConfig>),
  })
  try {
    return callWithinLimit('config', () => parseOrThrow(schema, { config }, 'bad_config')).config
  } catch (error) {
    throw error instanceof RunawayError ? new LasthitError('bad_config', error.message) : error
  }
}

function checkCosts(rules: Rules, config: BaseConfig): Prices {
  try {
    return callWithinLimit('costs', () => new Prices(rules, config))
  } catch (error) {
    throw new LasthitError('bad_config', `The rules could not price this battle: ${(error as Error).message}`)
  }
}

function checkTeams(teams: readonly Team[], rules: Rules): void {
  const fail = (message: string): never => {
    throw new LasthitError('bad_teams', `teams: ${message}`)
  }
  const { count, maxSize } = rules.teams ?? { count: 0, maxSize: 0 }
  if (teams.length !== count) fail(`${rules.name} takes ${count} teams, not ${teams.length}`)
  if (new Set(teams.map((team) => team.id)).size < count) fail('two teams have the same ID')
  const seen = new Set<string>()
  for (const { id, players } of teams) {
    if (players.length > maxSize) fail(`${id} has ${players.length} players, and the most is ${maxSize}`)
    for (const player of players) {
      if (seen.has(player)) fail(`${player} is listed twice`)
      seen.add(player)
    }
  }
  if (seen.size > MAX_PLAYERS) fail(`a battle holds at most ${MAX_PLAYERS} players`)
}
