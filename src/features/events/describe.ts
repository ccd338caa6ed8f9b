import { z } from 'zod'
import type { Shards } from '../../store/mysql/shards.js'
import { definitionSchema } from './definition.js'
import { type EventState, isoOf, readEvent } from './event-rows.js'
import { nextRoundOf } from './league/round-rows.js'

const timeSchema = z.iso.datetime()

export const eventViewSchema = definitionSchema.extend({
  id: z.string(),
  revision: z.int().describe('Send it with a changed definition.'),
  status: z.enum(['open', 'closing', 'closed']).describe('It is closed once everyone is paid.'),
  stage: z.enum(['counting', 'review', 'paying']).nullable().describe('How far the closing has come.'),
  waitingFor: z.string().nullable().describe('Why the ranks can’t be frozen yet.'),
  frozenAt: timeSchema.nullable(),
  reviewEndsAt: timeSchema.nullable(),
  closedAt: timeSchema.nullable(),
  nextRound: z.object({ round: z.int(), startsAt: timeSchema }).nullable().describe('Not yet paired.'),
})
type EventView = z.infer<typeof eventViewSchema>

export function progressOf(event: EventState): Pick<EventView, 'status' | 'stage'> {
  if (event.status === 'closed') return { status: 'closed', stage: null }
  if (event.status === 'paying') return { status: 'closing', stage: 'paying' }
  if (event.now < event.closesAt) return { status: 'open', stage: null }
  return { status: 'closing', stage: event.tally === null ? 'counting' : 'review' }
}

export async function describeEvent(shards: Shards, id: string): Promise<EventView> {
  const event = await readEvent(shards, id)
  const { definition, revision, frozenAt, waitingFor } = event
  const next = await nextRoundOf(shards.of(id), event)
  return {
    id,
    revision,
    ...progressOf(event),
    waitingFor,
    frozenAt: isoOf(frozenAt),
    reviewEndsAt: isoOf(frozenAt && frozenAt + definition.reviewMs),
    closedAt: isoOf(event.closedAt),
    nextRound: next ? { round: next.round, startsAt: isoOf(next.scheduledAt) } : null,
    ...definition,
  }
}
