import { sql } from 'kysely'
import { z } from 'zod'
import { type StaffEntry, type StaffLogPage, staffOutcomeSchema } from '../../protocol/staff.js'
import { idSchema } from '../../protocol/values.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'

export type NewEntry = Omit<StaffEntry, 'entry' | 'at'>
export type Ending = Pick<StaffEntry, 'outcome' | 'code'>

const timeSchema = z.iso.datetime({ offset: true }).transform(Date.parse)

export const logFilterSchema = z.strictObject({
  actor: idSchema.optional(),
  outcome: staffOutcomeSchema.optional(),
  text: z.string().min(1).max(200).optional().describe('Found in the path, details or reason, in any case.'),
  from: timeSchema.optional(),
  to: timeSchema.optional().describe('Entries before this time.'),
})

export const logQuerySchema = logFilterSchema.extend({
  limit: z.coerce.number().int().min(1).max(500).default(50),
  cursor: z
    .string()
    .regex(/^[1-9]\d{0,14}$/, 'is not a cursor from this list')
    .optional(),
})

/** Returns the entry's number. */
export async function addEntry(db: Db, { details, ...entry }: NewEntry): Promise<number> {
  const { insertId } = await db
    .insertInto('lasthit_staff_log')
    .values({ ...entry, details: details && JSON.stringify(details), logged_at: NOW_MS })
    .executeTakeFirstOrThrow()
  return Number(insertId)
}

export async function endEntry(db: Db, entry: number, ending: Ending): Promise<void> {
  await db
    .updateTable('lasthit_staff_log')
    .set(ending)
    .where('entry', '=', entry)
    .where('outcome', '=', 'unknown')
    .execute()
}

/** Newest first. */
export async function searchLog(shard: Shard, query: z.infer<typeof logQuerySchema>): Promise<StaffLogPage> {
  const { actor, outcome, text, from, to, limit, cursor } = query
  const rows = await shard.scan((db) => {
    let found = db.selectFrom('lasthit_staff_log').selectAll()
    if (actor !== undefined) found = found.where('actor', '=', actor)
    if (outcome !== undefined) found = found.where('outcome', '=', outcome)
    if (from !== undefined) found = found.where('logged_at', '>=', from)
    if (to !== undefined) found = found.where('logged_at', '<', to)
    if (cursor !== undefined) found = found.where('entry', '<', Number(cursor))
    if (text !== undefined) {
      const all = sql`CONVERT(CONCAT_WS(' ', path, details, reason) USING utf8mb4)`
      const sought = sql`CONVERT(${text} USING utf8mb4)`
      // As bytes, since some collations take all emoji for one.
      found = found.where(
        sql`LOCATE(CAST(LOWER(${sought}) AS BINARY), CAST(LOWER(${all}) AS BINARY))`,
        '>',
        0,
      )
    }
    return found
      .orderBy('entry', 'desc')
      .limit(limit + 1)
      .execute()
  })
  const entries = rows.slice(0, limit).map(({ entry, logged_at, details, ...row }) => ({
    entry,
    at: new Date(logged_at).toISOString(),
    ...row,
    details: details === null ? null : JSON.parse(details),
  }))
  return { entries, next: rows.length > limit ? String(entries.at(-1)?.entry) : null }
}
