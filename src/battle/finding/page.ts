import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { summarySchema } from '../../engine/summary.js'
import { outcomeSchema } from '../../protocol/messages.js'
import { isUnavailable } from '../../store/mysql/errors.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Db, Tables } from '../../store/mysql/tables.js'
import { IS_OVERDUE } from '../battle-rows.js'
import { statusSchema } from '../describe.js'
import { isScheduled, tagsIn } from './listing-rows.js'

export type Status = z.infer<typeof statusSchema>

const IS_SCHEDULED = isScheduled({ status: sql.ref('status'), starts_at: sql.ref('starts_at') })
const STATUS = sql<Status>`CASE WHEN ${IS_SCHEDULED} THEN 'scheduled' WHEN status = 'open' THEN 'active' ELSE status END`

const STORED = [
  ...(['id', 'rules', 'version', 'event', 'host', 'tags', 'free_seats', 'created_at', 'starts_at'] as const),
  ...(['summary', 'parked_reason', 'outcome'] as const),
]
const COLUMNS = [...STORED, STATUS.as('shown'), IS_OVERDUE.as('overdue')]
type Row = Pick<Tables['lasthit_battles'], (typeof STORED)[number]> & { shown: Status; overdue: number }

export const pageQuerySchema = z.strictObject({
  status: z
    .string()
    .transform((text) => text.split(','))
    .pipe(z.array(statusSchema))
    .optional()
    .describe('One status, or several with commas between them.'),
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: z
    .string()
    .regex(/^\d{1,16}\.[\w-]+$/, 'is not a cursor from this list')
    .optional(),
})

export const listingSchema = summarySchema.extend({
  id: z.string(),
  rules: z.string(),
  version: z.int(),
  event: z.string().nullable(),
  host: z.string().nullable(),
  tags: z.array(z.string()),
  freeSeats: z
    .int()
    .describe('How many more players may join. 0 with rosters, and unless it is scheduled or active.'),
  status: statusSchema,
  createdAt: z.iso.datetime(),
  startsAt: z.iso.datetime(),
  overdue: z.boolean().describe('It is long due and no node has taken it, as when none has its rules.'),
  parkedReason: z.string().nullable(),
  outcome: outcomeSchema.nullable(),
})

export const battlePageSchema = z.object({
  battles: z.array(listingSchema),
  next: z.string().nullable().describe('The cursor of the next page.'),
  unavailableShards: z.array(z.int()).describe('Shards whose battles are missing from this page.'),
})

export type PageQuery = z.infer<typeof pageQuerySchema>
export type Listing = z.infer<typeof listingSchema>
export type BattlePage = z.infer<typeof battlePageSchema>

/** Part of an index. Unless it is short, the index goes on with the column to sort by and `battle_id`. */
export interface Range {
  readonly index: string
  readonly equal: Readonly<Record<string, string | number>>
  /** A further condition on the row `r`. */
  readonly where?: RawBuilder<unknown>
}

/** Where a list's battles are. */
export interface Search {
  readonly table: 'lasthit_listings' | 'lasthit_participants'
  readonly sortBy: 'created_at' | 'hp'
  readonly direction: 'asc' | 'desc'
  readonly ranges: readonly Range[]
}

/** A condition for a range. It is checked battle by battle. */
export function hasStatus(statuses: readonly Status[]): RawBuilder<unknown> {
  return sql`(SELECT ${STATUS} FROM lasthit_battles WHERE id = r.battle_id) IN (${sql.join(statuses)})`
}

type Paging = Pick<PageQuery, 'limit' | 'cursor'>

/** Merges a page from all shards. No range is read further than one page. */
export async function readPage(shards: Shards, search: Search, paging: Paging): Promise<BattlePage> {
  const unavailableShards: number[] = []
  if (search.ranges.length === 0) return { battles: [], next: null, unavailableShards }
  const pages = await Promise.all(
    shards.all.map((shard) =>
      shard
        .read((db) => searchShard(db, search, paging))
        .catch((error) => {
          const isOutage = isUnavailable(error)
          if (!isOutage || unavailableShards.push(shard.index) === shards.all.length) throw error
          return []
        }),
    ),
  )
  const sign = search.direction === 'asc' ? 1 : -1
  // IDs in the order of their bytes, as MySQL has them.
  const found = pages.flat().sort((a, b) => sign * (a.key - b.key || Buffer.compare(a.id, b.id)))
  const last = found.length > paging.limit ? found[paging.limit - 1] : undefined
  return {
    battles: found.slice(0, paging.limit).map(({ listing }) => listing),
    next: last ? `${last.key}.${last.id.toString('base64url')}` : null,
    unavailableShards,
  }
}

/** One shard's part of a page, with one battle more if there is one. */
export async function searchShard(
  db: Db,
  search: Search,
  paging: Paging,
): Promise<{ key: number; id: Buffer; listing: Listing }[]> {
  const direction = sql.raw(search.direction)
  const ranges = search.ranges.map((range) => selectRange(search, range, paging))
  const page = sql<{ battle_id: string; sort_key: number }>`(
    SELECT DISTINCT battle_id, sort_key FROM (${sql.join(ranges, sql` UNION ALL `)}) AS ranges
    ORDER BY sort_key ${direction}, battle_id ${direction} LIMIT ${paging.limit + 1})`
  const rows = await db
    .selectFrom(page.as('page'))
    .innerJoin('lasthit_battles', 'id', 'battle_id')
    .select(['sort_key', ...COLUMNS])
    .execute()
  return rows.map((row) => ({ key: row.sort_key, id: Buffer.from(row.id), listing: listingOf(row) }))
}

/** Those of these battles that one shard has. */
export async function readListings(db: Db, ids: readonly string[]): Promise<Listing[]> {
  const rows = await db.selectFrom('lasthit_battles').select(COLUMNS).where('id', 'in', ids).execute()
  return rows.map(listingOf)
}

function listingOf(row: Row): Listing {
  return {
    id: row.id,
    rules: row.rules,
    version: row.version,
    event: row.event,
    host: row.host,
    tags: tagsIn(row.tags),
    freeSeats: row.shown === 'scheduled' || row.shown === 'active' ? row.free_seats : 0,
    status: row.shown,
    createdAt: new Date(row.created_at).toISOString(),
    startsAt: new Date(row.starts_at).toISOString(),
    ...JSON.parse(row.summary),
    overdue: Boolean(row.overdue),
    parkedReason: row.parked_reason,
    outcome: row.outcome === null ? null : JSON.parse(row.outcome),
  }
}

function selectRange(
  search: Search,
  { index, equal, where }: Range,
  { limit, cursor }: Paging,
): RawBuilder<unknown> {
  const key = sql.ref(`r.${search.sortBy}`)
  const direction = sql.raw(search.direction)
  const conditions = Object.entries(equal).map(([column, value]) => sql`${sql.ref(`r.${column}`)} = ${value}`)
  if (cursor) {
    const [at, id = ''] = cursor.split('.')
    const beyond = sql.raw(search.direction === 'asc' ? '>' : '<')
    const tied = sql`${key} = ${Number(at)} AND r.battle_id ${beyond} ${Buffer.from(id, 'base64url')}`
    conditions.push(sql`(${key} ${beyond} ${Number(at)} OR ${tied})`)
  }
  if (where) conditions.push(where)
  return sql`(SELECT r.battle_id, ${key} AS sort_key
    FROM ${sql.table(search.table)} AS r FORCE INDEX (${sql.id(index)})
    WHERE ${sql.join(conditions, sql` AND `)}
    ORDER BY ${key} ${direction}, r.battle_id ${direction} LIMIT ${limit + 1})`
}
