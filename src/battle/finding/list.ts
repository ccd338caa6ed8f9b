import { z } from 'zod'
import { idSchema } from '../../protocol/values.js'
import type { Shards } from '../../store/mysql/shards.js'
import { statusSchema } from '../describe.js'
import { ANY, type Stage } from './listing-rows.js'
import {
  type BattlePage,
  type PageQuery,
  pageQuerySchema,
  readPage,
  type Search,
  type Status,
} from './page.js'

const MAX_TAGS_PER_QUERY = 50

const STAGES: Readonly<Record<Status, readonly Stage[]>> = {
  scheduled: ['joinable', 'full'],
  active: ['joinable', 'full'],
  closing: ['closing'],
  parked: ['parked'],
  ended: ['ended'],
}

const ORDERS = {
  newest: { index: 'by_age', sortBy: 'created_at', direction: 'desc' },
  hp: { index: 'by_hp', sortBy: 'hp', direction: 'asc' },
} as const

export const listQuerySchema = pageQuerySchema.extend({
  tag: z
    .preprocess((tags) => [tags].flat(), z.array(idSchema).max(MAX_TAGS_PER_QUERY))
    .optional()
    .describe('Repeat it for battles that have any of several tags.'),
  event: idSchema.optional(),
  rules: idSchema.optional(),
  joinable: z
    .enum(['true', 'false'])
    .transform((text) => text === 'true')
    .optional()
    .describe('Whether it is scheduled or active, and has a free seat.'),
  sort: z.enum(['newest', 'hp']).default('newest').describe('`hp` puts the least HP left first.'),
})
export type ListQuery = z.infer<typeof listQuerySchema>

/** Battles of all shards. Their figures are a few seconds behind their logs. */
export function listBattles(shards: Shards, query: ListQuery): Promise<BattlePage> {
  return readPage(shards, searchByFilters(query), query)
}

/** The battles that a player hosts, is on a roster of, or has joined, newest first. */
export function listBattlesOf(shards: Shards, player: string, query: PageQuery): Promise<BattlePage> {
  return readPage(shards, searchByPlayer(player, query.status), query)
}

export function searchByFilters(query: Omit<ListQuery, 'limit' | 'cursor'>): Search {
  const { tag: tags = [ANY], event = ANY, rules = ANY, status = statusSchema.options, joinable, sort } = query
  const stages = [...new Set(status.flatMap((one) => STAGES[one]))].filter(
    (stage) => joinable === undefined || joinable === (stage === 'joinable'),
  )
  return {
    table: 'lasthit_listings',
    ...ORDERS[sort],
    ranges: tags.flatMap((tag) => stages.map((stage) => ({ tag, event, rules, stage }))),
    // Only the clock tells these two apart.
    statuses: status.includes('scheduled') === status.includes('active') ? undefined : status,
  }
}

/** A battle that a player was kicked from is past for them, so no open status finds it. */
export function searchByPlayer(player: string, statuses?: readonly Status[]): Search {
  const open = statuses?.some((status) => status !== 'ended') ?? true
  const past = statuses?.includes('ended') ?? true
  return {
    table: 'lasthit_participants',
    ...ORDERS.newest,
    ranges: [...(open ? [0] : []), ...(past ? [1] : [])].map((is_past) => ({ player_id: player, is_past })),
    statuses,
  }
}
