import { sql } from 'kysely'
import { z } from 'zod'
import type { Db } from '../../store/mysql/tables.js'
import { eventViewSchema, progressOf } from './describe.js'
import { isoOf, STATE_COLUMNS } from './event-rows.js'

export const listedEventSchema = eventViewSchema
  .pick({ id: true, status: true, stage: true, closesAt: true })
  .extend({ isLeague: z.boolean() })

/** One shard's events whose ID has this text in it, the latest to close first. */
export async function selectEvents(
  db: Db,
  text: string,
  limit: number,
): Promise<z.infer<typeof listedEventSchema>[]> {
  const rows = await db
    .selectFrom('lasthit_events')
    .select([...STATE_COLUMNS, 'is_league'])
    .where(sql`LOCATE(LOWER(${text}), LOWER(CONVERT(event_id USING utf8mb4)))`, '>', 0)
    .orderBy('closes_at', 'desc')
    .limit(limit)
    .execute()
  return rows.map((row) => ({
    id: row.id,
    ...progressOf(row),
    closesAt: isoOf(row.closesAt),
    isLeague: Boolean(row.is_league),
  }))
}
