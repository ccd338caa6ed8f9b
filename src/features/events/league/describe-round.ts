import { z } from 'zod'
import { LasthitError } from '../../../protocol/errors.js'
import type { Shard } from '../../../store/mysql/shard.js'
import { type EventState, isoOf } from '../event-rows.js'
import { type Match, selectMatches, selectRound } from './round-rows.js'
import { GRACE_MS } from './schedule.js'

const guildsSchema = z.array(z.string()).length(2)

export const roundSchema = z.object({
  event: z.string(),
  round: z.int(),
  status: z.enum(['paired', 'ended', 'skipped']),
  scheduledAt: z.iso.datetime(),
  startsAt: z.iso.datetime().nullable().describe('Later than scheduled, if the round was missed.'),
  rostersAt: z.iso.datetime().nullable(),
  wars: z.array(z.object({ battle: z.string(), guilds: guildsSchema })),
  byes: z.array(z.string()),
  forfeits: z.array(z.object({ guilds: guildsSchema, winner: z.string().nullable() })),
  results: z
    .array(
      z.object({
        battle: z.string(),
        result: z
          .enum(['win', 'draw', 'none'])
          .describe('`none` if it was cancelled, voided or never created.'),
        winner: z.string().nullable(),
      }),
    )
    .describe('Of the wars that are over.'),
})
export type RoundView = z.infer<typeof roundSchema>

export async function describeRound(
  shard: Shard,
  { id, now }: EventState,
  round: number,
): Promise<RoundView> {
  const row = await shard.read((db) => selectRound(db, id, round))
  // So that each battle that it names exists, unless an outage has held some up past the start.
  if (!row || (row.status === 'creating' && now < (row.starts_at ?? 0) + GRACE_MS))
    throw new LasthitError('round_not_found', `Round ${round} of ${JSON.stringify(id)} has not been paired.`)
  const matches = await shard.read((db) => selectMatches(db, id, round))
  const ofKind = (kind: Match['kind']): Match[] => matches.filter((match) => match.kind === kind)
  const guildsOf = ({ home, away }: Match): string[] => [home, away as string]
  const winnerOf = (match: Match): string | null =>
    match.result === 'home' || match.result === 'away' ? match[match.result] : null
  const wars = ofKind('war')
  const ended = wars.filter(({ result }) => result !== null)
  const isOver = ended.length === wars.length && now >= (row.starts_at ?? 0)
  return {
    event: id,
    round,
    status: row.status === 'skipped' ? 'skipped' : isOver ? 'ended' : 'paired',
    scheduledAt: isoOf(row.scheduled_at),
    startsAt: isoOf(row.starts_at),
    rostersAt: isoOf(row.rosters_at),
    wars: wars.map((war) => ({ battle: war.battle as string, guilds: guildsOf(war) })),
    byes: ofKind('bye').map(({ home }) => home),
    forfeits: ofKind('forfeit').map((match) => ({ guilds: guildsOf(match), winner: winnerOf(match) })),
    results: ended.map((war) => ({
      battle: war.battle as string,
      result: war.result === 'draw' || war.result === 'none' ? war.result : 'win',
      winner: winnerOf(war),
    })),
  }
}
