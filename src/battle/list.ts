import { sql } from 'kysely'
import { z } from 'zod'
import { summarySchema } from '../engine/summary.js'
import { outcomeSchema } from '../protocol/messages.js'
import { isUnavailable } from '../store/mysql/errors.js'
import type { Shards } from '../store/mysql/shards.js'
import { type Db, NOW_MS } from '../store/mysql/tables.js'
import { IS_OVERDUE } from './battle-rows.js'
import { statusSchema } from './describe.js'

type Status = z.infer<typeof statusSchema>

const STATUS = sql<Status>`CASE WHEN status != 'open' THEN status WHEN starts_at > ${NOW_MS} THEN 'scheduled' ELSE 'active' END`

export const listQuerySchema = z.strictObject({
  status: z
    .string()
    .transform((text) => text.split(','))
    .pipe(z.array(statusSchema))
    .optional()
    .describe('One status, or several with commas between them.'),
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: z
    .string()
    .regex(/^\d{1,15}\.[\w-]+$/, 'is not a cursor from this list')
    .optional(),
})

export const listingSchema = summarySchema.extend({
  id: z.string(),
  rules: z.string(),
  version: z.int(),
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

export type ListQuery = z.infer<typeof listQuerySchema>
export type Listing = z.infer<typeof listingSchema>
export type BattlePage = z.infer<typeof battlePageSchema>

/** Battles of all shards, newest first. Their figures are a few seconds behind their logs. */
export async function listBattles(shards: Shards, query: ListQuery): Promise<BattlePage> {
  const unavailableShards: number[] = []
  const pages = await Promise.all(
    shards.all.map((shard) =>
      shard
        .read((db) => readPage(db, query))
        .catch((error) => {
          const isOutage = isUnavailable(error)
          if (!isOutage || unavailableShards.push(shard.index) === shards.all.length) throw error
          return []
        }),
    ),
  )
  const found = pages.flat().sort(newestFirst)
  const battles = found.slice(0, query.limit)
  const last = found.length > query.limit ? battles.at(-1) : undefined
  const next = last ? `${Date.parse(last.createdAt)}.${Buffer.from(last.id).toString('base64url')}` : null
  return { battles, next, unavailableShards }
}

function newestFirst(a: Listing, b: Listing): number {
  // IDs in the order of their bytes, as MySQL has them.
  return (
    Date.parse(b.createdAt) - Date.parse(a.createdAt) || Buffer.compare(Buffer.from(b.id), Buffer.from(a.id))
  )
}

async function readPage(db: Db, { status, limit, cursor }: ListQuery): Promise<Listing[]> {
  let query = db
    .selectFrom('lasthit_battles')
    .select(['id', 'rules', 'version', 'created_at', 'starts_at', 'summary', 'parked_reason', 'outcome'])
    .select([STATUS.as('shown'), IS_OVERDUE.as('overdue')])
    .orderBy('created_at', 'desc')
    .orderBy('id', 'desc')
    .limit(limit + 1)
  if (status) {
    // The stored status is indexed, and the one shown is not.
    const stored = status.map((one) => (one === 'scheduled' || one === 'active' ? 'open' : one))
    query = query.where('status', 'in', stored).where(STATUS, 'in', status)
  }
  if (cursor) {
    const [time, id = ''] = cursor.split('.')
    const sameTime = sql<boolean>`(created_at < ${Number(time)} OR id < ${Buffer.from(id, 'base64url')})`
    query = query.where('created_at', '<=', Number(time)).where(sameTime)
  }
  return (await query.execute()).map((row) => ({
    id: row.id,
    rules: row.rules,
    version: row.version,
    status: row.shown,
    createdAt: new Date(row.created_at).toISOString(),
    startsAt: new Date(row.starts_at).toISOString(),
    ...JSON.parse(row.summary),
    overdue: Boolean(row.overdue),
    parkedReason: row.parked_reason,
    outcome: row.outcome === null ? null : JSON.parse(row.outcome),
  }))
}
