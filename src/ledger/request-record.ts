import { createHash } from 'node:crypto'
import { z } from 'zod'
import { canonicalJson } from '../protocol/json.js'
import { isDuplicate } from '../store/mysql/errors.js'
import type { Shard } from '../store/mysql/shard.js'
import { type Db, NOW_MS, type Tables } from '../store/mysql/tables.js'
import { isRefusal, post } from './books.js'
import { entryOf, entrySchema } from './entries.js'
import type { Posting, StudioBooks } from './grant-hook.js'

export const receiptSchema = z.object({
  entries: z.array(entrySchema),
  balances: z
    .array(z.object({ item: z.string(), amount: z.int() }))
    .describe('What the player held of these items just afterwards.'),
})
export type Receipt = z.infer<typeof receiptSchema>

export type RequestRecord = Pick<Tables['lasthit_requests'], 'request_hash' | 'refused' | 'reply'>

export function hashOf({ source, items }: Posting): string {
  return createHash('sha256')
    .update(canonicalJson([source.kind, items]))
    .digest('hex')
}

export function readRecord(shard: Shard, player: string, key: string): Promise<RequestRecord | undefined> {
  return shard.read((db) =>
    db
      .selectFrom('lasthit_requests')
      .select(['request_hash', 'refused', 'reply'])
      .where('player_id', '=', player)
      // Version 0.1.0 stored a quoted key with its quotes, and those records are kept for good.
      .where('request_key', 'in', [key, JSON.stringify(key)])
      .executeTakeFirst(),
  )
}

/**
 * Returns the record of a posting whose source ID is an idempotency key, and posts it if there is none. The
 * record's primary key is the guarantee: of two rivals, one rolls back and reads what the other wrote.
 */
export async function postOnce(
  shard: Shard,
  posting: Posting,
  studio: StudioBooks = {},
): Promise<RequestRecord> {
  const read = (): Promise<RequestRecord | undefined> => readRecord(shard, posting.player, posting.source.id)
  try {
    return (await read()) ?? (await postOrRefuse(shard, posting, studio))
  } catch (error) {
    const rivals = isDuplicate(error) && (await read())
    if (rivals) return rivals
    throw error
  }
}

async function postOrRefuse(
  shard: Shard,
  posting: Posting,
  { onGrant, externalItems }: StudioBooks,
): Promise<RequestRecord> {
  const keep = async (db: Db, refused: 0 | 1, reply: object): Promise<RequestRecord> => {
    const record = { request_hash: hashOf(posting), refused, reply: JSON.stringify(reply) }
    await db
      .insertInto('lasthit_requests')
      .values({ player_id: posting.player, request_key: posting.source.id, ...record, created_at: NOW_MS })
      .execute()
    return record
  }
  try {
    return await shard.transaction(async (db, connection) => {
      const { rows, balances } = await post(db, connection, [posting], onGrant, externalItems)
      const held = balances.map(({ item, amount }) => ({ item, amount }))
      return keep(db, 0, { entries: rows.map(entryOf), balances: held } satisfies Receipt)
    })
  } catch (error) {
    if (!isRefusal(error)) throw error
    return shard.transaction((db) => keep(db, 1, { code: error.code, message: error.message }))
  }
}
