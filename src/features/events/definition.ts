import { z } from 'zod'
import { idSchema } from '../../protocol/values.js'
import { bandsSchema } from './bands.js'
import { roundsSchema } from './league/schedule.js'
import { warSchema } from './league/war-request.js'

export const MAX_LEAGUE_GUILDS = 5000
const MINUTE_MS = 60_000
const DAY_MS = 24 * 60 * MINUTE_MS

const spanSchema = (maxMs: number): z.ZodInt => z.int().min(0).max(maxMs)

const leagueSchema = z.strictObject({
  guilds: z
    .array(idSchema)
    .max(MAX_LEAGUE_GUILDS)
    .default([])
    .describe('They enter with the definition. Others may enter later.'),
  rounds: roundsSchema,
  rosterLeadMs: spanSchema(7 * DAY_MS)
    .default(10 * MINUTE_MS)
    .describe('How long before its start a round is paired and its rosters are frozen.'),
  maxLateMs: spanSchema(7 * DAY_MS)
    .default(60 * MINUTE_MS)
    .describe('A round that was missed is skipped if it would start later than this.'),
  battle: warSchema,
})
export type League = z.infer<typeof leagueSchema>

export const definitionSchema = z.strictObject({
  closesAt: z.iso.datetime({ offset: true }).describe('Only battles that end before this count.'),
  reviewMs: spanSchema(30 * DAY_MS)
    .default(0)
    .describe('How long staff have between the freezing of the ranks and the first payment.'),
  rewards: z
    .strictObject({
      players: bandsSchema.optional(),
      guilds: bandsSchema.optional().describe('Each member of the guild gets the items.'),
    })
    .default({}),
  league: leagueSchema.optional(),
})
export type EventDefinition = z.infer<typeof definitionSchema>
