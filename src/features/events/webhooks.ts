import { hash } from 'node:crypto'
import { z } from 'zod'
import type { Shards } from '../../store/mysql/shards.js'
import type { Message } from '../webhooks/event.js'
import { countRanks } from './closing/rank-rows.js'
import { payingBoard, tallyOf } from './closing/rewards.js'
import { isoOf, readEvent, type StoredEvent } from './event-rows.js'
import { describeRound, roundSchema } from './league/describe-round.js'

/** By the name under which OpenAPI lists each. */
export const EVENT_WEBHOOKS = {
  'event.round': z
    .object({
      type: z.literal('event.round'),
      timestamp: z.iso.datetime().describe('When its rosters were frozen, or when it should have started.'),
      data: roundSchema.omit({ status: true, results: true }).extend({ skipped: z.boolean() }),
    })
    .describe('Sent for each round of a league, once its wars exist or it is skipped.'),
  'event.closed': z
    .object({
      type: z.literal('event.closed'),
      timestamp: z.iso.datetime(),
      data: z.object({
        event: z.string(),
        closesAt: z.iso.datetime(),
        players: z.int().describe('How many have a rank.'),
        guilds: z.int(),
      }),
    })
    .describe('Sent once all of an event’s rank rewards are paid.'),
}

/** The same ID and the same bytes at every try. `key` is a round, or empty for the close. */
export async function eventMessage(shards: Shards, id: string, key: string): Promise<Message> {
  const event = await readEvent(shards, id)
  const payload = await (key === '' ? closed(shards, event) : round(shards, event, Number(key)))
  const digest = hash('sha256', JSON.stringify([event.createdAt, id, key]))
  return { id: `msg_${digest.slice(0, 32)}`, body: JSON.stringify(payload) }
}

async function round(
  shards: Shards,
  event: StoredEvent,
  number: number,
): Promise<z.infer<(typeof EVENT_WEBHOOKS)['event.round']>> {
  const { status, results: _, ...data } = await describeRound(shards.of(event.id), event, number)
  const timestamp = data.rostersAt ?? data.scheduledAt
  return { type: 'event.round', timestamp, data: { ...data, skipped: status === 'skipped' } }
}

function closed(
  shards: Shards,
  event: StoredEvent,
): Promise<z.infer<(typeof EVENT_WEBHOOKS)['event.closed']>> {
  return shards.of(event.id).use(async (db) => ({
    type: 'event.closed',
    timestamp: isoOf(event.closedAt as number),
    data: {
      event: event.id,
      closesAt: isoOf(event.closesAt),
      players: await countRanks(db, tallyOf(event), 'players'),
      guilds: await countRanks(db, tallyOf(event), payingBoard(event, 'guilds')),
    },
  }))
}
