import { sql } from 'kysely'
import { z } from 'zod'
import { idSchema } from '../protocol/values.js'
import type { Shard } from '../store/mysql/shard.js'
import type { LedgerRow } from './checksum.js'
import type { Posting } from './grant-hook.js'

const MAX_REASON_LENGTH = 500

export const reasonSchema = z
  .string()
  .max(MAX_REASON_LENGTH)
  .refine((reason) => reason.isWellFormed(), 'must be valid Unicode')

export const entryNumberSchema = z
  .string()
  .regex(/^[1-9]\d{0,14}$/, 'must be the number of an entry')
  .transform(Number)

export const entrySchema = z.object({
  entry: z.int().describe('Counts up from 1 for each player.'),
  source: z.object({ kind: z.string(), id: z.string() }),
  item: z.string(),
  amount: z.int().describe('Negative for what was taken.'),
  reason: z.string(),
  createdAt: z.iso.datetime(),
})
export type Entry = z.infer<typeof entrySchema>

export const ledgerQuerySchema = z.strictObject({
  order: z.enum(['newest', 'oldest']).default('newest').describe('Which entries come first.'),
  item: idSchema.optional(),
  limit: z.coerce.number().int().min(1).max(500).default(50),
  cursor: entryNumberSchema.optional().describe('The page begins after this entry.'),
})

export const ledgerPageSchema = z.object({
  entries: z.array(entrySchema.extend({ reversedBy: z.int().nullable() })),
  next: z.string().nullable().describe('The cursor of the next page.'),
})

export function entryOf(row: LedgerRow): Entry {
  return {
    entry: row.entry,
    source: { kind: row.source_kind, id: row.source_id },
    item: row.item,
    amount: row.amount,
    reason: row.reason,
    createdAt: new Date(row.created_at).toISOString(),
  }
}

/** The number of the entry that reverses `l`, a row of the ledger. */
export const REVERSED_BY = sql<number | null>`(
  SELECT r.entry FROM lasthit_ledger AS r WHERE r.player_id = l.player_id AND r.source_kind = 'reversal'
    AND r.source_id = CAST(l.entry AS BINARY) AND r.source_index = 0)`

export async function readLedger(
  shard: Shard,
  player: string,
  { order, item, limit, cursor }: z.infer<typeof ledgerQuerySchema>,
): Promise<z.infer<typeof ledgerPageSchema>> {
  const rows = await shard.read((db) => {
    let query = db
      .selectFrom('lasthit_ledger as l')
      .selectAll()
      .select(REVERSED_BY.as('reversedBy'))
      .where('player_id', '=', player)
    if (item !== undefined) query = query.where('item', '=', item)
    if (cursor !== undefined) query = query.where('entry', order === 'newest' ? '<' : '>', cursor)
    return query
      .orderBy('entry', order === 'newest' ? 'desc' : 'asc')
      .limit(limit + 1)
      .execute()
  })
  const entries = rows.slice(0, limit).map((row) => ({ ...entryOf(row), reversedBy: row.reversedBy }))
  return { entries, next: rows.length > limit ? String(entries.at(-1)?.entry) : null }
}

/** Which of these players, all of one shard, have a posting from a source. */
export async function readPosted(
  shard: Shard,
  { kind, id }: Posting['source'],
  players: readonly string[],
): Promise<string[]> {
  const rows = await shard.read((db) =>
    db
      .selectFrom('lasthit_ledger')
      .select('player_id')
      .where('player_id', 'in', players)
      .where((eb) => eb.and({ source_kind: kind, source_id: id, source_index: 0 }))
      .execute(),
  )
  return rows.map((row) => row.player_id)
}
