import { z } from 'zod'

const shownLeagueSchema = z.object({
  event: z.string(),
  status: z.enum(['open', 'closing', 'closed']),
  countdown: z
    .object({ round: z.int().nullable().describe('Null counts down to the close.'), inMs: z.int() })
    .nullable(),
  guilds: z.int().describe('How many the whole table has.'),
  table: z.array(
    z.object({
      rank: z.int(),
      guild: z.string(),
      wins: z.int(),
      draws: z.int(),
      losses: z.int(),
      points: z.int(),
    }),
  ),
  round: z.int().nullable().describe('The latest that was paired or skipped.'),
  pairingCount: z.int().describe('How many pairings the whole round has, with its bye.'),
  pairings: z
    .array(
      z.object({
        guilds: z.array(z.string()).describe('One alone has a bye.'),
        battle: z.string().nullable().describe('Null for a bye or a forfeit, and until the war exists.'),
        winner: z.string().nullable(),
      }),
    )
    .describe('Those of the guilds that led the table.'),
})
export type ShownLeague = z.infer<typeof shownLeagueSchema>

/** The lobby gets it every second while there is a league to show, and once more when there is none. */
export const leaguesMessageSchema = z.object({
  type: z.literal('leagues'),
  leagues: z.array(shownLeagueSchema),
})
