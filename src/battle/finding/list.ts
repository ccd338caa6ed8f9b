import { sql } from 'kysely'
import { z } from 'zod'
import { idSchema } from '../../protocol/values.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { statusSchema } from '../describe.js'
import { ANY, type Stage } from './listing-rows.js'
import {
  type BattlePage,
  hasStatus,
  type PageQuery,
  pageQuerySchema,
  type Range,
  readPage,
  type Search,
  type Status,
} from './page.js'

const MAX_TAGS_PER_QUERY = 50

const STAGES: readonly Stage[] = ['joinable', 'full', 'closing', 'parked', 'ended']
const STARTED = sql`r.starts_at <= ${NOW_MS}`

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
  const { index, ...order } = ORDERS[sort]
  const stages = STAGES.filter((stage) => joinable === undefined || joinable === (stage === 'joinable'))
  const lists = tags.flatMap((tag) => stages.map((stage) => ({ tag, event, rules, stage })))
  return {
    table: 'lasthit_listings',
    ...order,
    ranges: lists.flatMap((list) => rangesOf(list, index, status)),
  }
}

function rangesOf(
  list: Range['equal'] & { stage: Stage },
  index: string,
  wanted: readonly Status[],
): Range[] {
  const rest = { index, equal: { ...list, scheduled: 0 } }
  if (list.stage !== 'joinable' && list.stage !== 'full') return wanted.includes(list.stage) ? [rest] : []
  // A few of these have started by now, and only the clock tells which.
  const scheduled = { index, equal: { ...list, scheduled: 1 } }
  if (!wanted.includes('active'))
    return wanted.includes('scheduled') ? [{ ...scheduled, where: sql`NOT (${STARTED})` }] : []
  return [
    rest,
    wanted.includes('scheduled') ? scheduled : { ...scheduled, index: 'by_start', where: STARTED },
  ]
}

/** A battle that a player was kicked from is past for them, so no open status finds it. */
export function searchByPlayer(player: string, statuses?: readonly Status[]): Search {
  const open = statuses?.some((status) => status !== 'ended') ?? true
  const past = statuses?.includes('ended') ?? true
  const { index, ...order } = ORDERS.newest
  const ranges = [...(open ? [0] : []), ...(past ? [1] : [])].map((is_past) => ({
    index,
    equal: { player_id: player, is_past },
    where: statuses && hasStatus(statuses),
  }))
  return { table: 'lasthit_participants', ...order, ranges }
}
