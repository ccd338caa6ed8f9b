import { hash } from 'node:crypto'
import { sql } from 'kysely'
import type { Verdict } from '../../engine/verdict.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type Db, NOW_MS, type Tables } from '../../store/mysql/tables.js'

/** Escaped, a part still fits in a `max_allowed_packet` of 1 MiB. */
const PART_BYTES = 256 * 1024

/** What an outcome's row holds in place of a verdict that is larger than one part. */
interface PartList {
  readonly digest: string
  readonly parts: number
}

type PartRow = Tables['lasthit_outcome_parts']

export class DamagedVerdictError extends Error {}

/**
 * Fails with a duplicate key if the battle has an outcome. Parts go first and decide nothing: they are keyed by
 * their digest, so a rival's can't mix with them, and only the outcome's row says which count.
 */
export async function insertOutcome(
  shard: Shard,
  id: string,
  verdict: Verdict,
  log: 'whole' | 'retired' = 'whole',
): Promise<'whole' | 'in parts'> {
  const { column, parts } = rowsOf(id, verdict)
  for (const part of parts) await shard.use((db) => insertPart(db, part))
  const row = { battle_id: id, verdict: column, closed_at: NOW_MS, pruned: log === 'whole' ? 0 : 1 }
  await shard.use((db) => db.insertInto('lasthit_outcomes').values(row).execute())
  return parts.length === 0 ? 'whole' : 'in parts'
}

/** Call it in a transaction. It retires the log, which no longer gives this verdict. False if `former` is outdated. */
export async function replaceVerdict(
  db: Db,
  id: string,
  former: Verdict,
  verdict: Verdict,
): Promise<boolean> {
  const stored = await lockVerdict(db, id)
  const digest = 'parts' in stored ? stored.digest : hash('sha256', JSON.stringify(stored))
  if (digest !== hash('sha256', JSON.stringify(former))) return false
  const { column, parts } = rowsOf(id, verdict)
  for (const part of parts) await insertPart(db, part)
  await db
    .updateTable('lasthit_outcomes')
    .set({ verdict: column, pruned: sql`GREATEST(pruned, 1)` })
    .where('battle_id', '=', id)
    .execute()
  return true
}

/** Call it in a transaction. It deletes the parts of verdicts that were replaced, or that lost to a rival. */
export async function dropFormerParts(db: Db, id: string): Promise<void> {
  const stored = await lockVerdict(db, id)
  const digest = 'parts' in stored ? stored.digest : ''
  await db
    .deleteFrom('lasthit_outcome_parts')
    .where('battle_id', '=', id)
    .where('digest', '!=', digest)
    .execute()
}

async function lockVerdict(db: Db, id: string): Promise<Verdict | PartList> {
  const query = db.selectFrom('lasthit_outcomes').select('verdict').where('battle_id', '=', id)
  return JSON.parse((await query.forUpdate().executeTakeFirstOrThrow()).verdict)
}

function rowsOf(id: string, verdict: Verdict): { column: string; parts: PartRow[] } {
  const text = JSON.stringify(verdict)
  if (Buffer.byteLength(text) <= PART_BYTES) return { column: text, parts: [] }
  const bytes = Buffer.from(text)
  const digest = hash('sha256', bytes)
  const parts = cutIntoParts(bytes).map((body, part) => ({ battle_id: id, digest, part, body }))
  return { column: JSON.stringify({ digest, parts: parts.length } satisfies PartList), parts }
}

async function insertPart(db: Db, row: PartRow): Promise<void> {
  await db.insertInto('lasthit_outcome_parts').values(row).onDuplicateKeyUpdate({ part: row.part }).execute()
}

export function cutIntoParts(bytes: Buffer): string[] {
  // Parts come back as text, so a character that a cut would split is carried over to the next one.
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
  return Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, part) =>
    decoder.decode(bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES), { stream: true }),
  )
}

export async function readVerdict(shard: Shard, id: string): Promise<Verdict | undefined> {
  const row = await shard.read((db) =>
    db.selectFrom('lasthit_outcomes').select('verdict').where('battle_id', '=', id).executeTakeFirst(),
  )
  return row && loadVerdict(shard, id, row.verdict)
}

/** The verdict that the `verdict` column of an outcome's row holds, or points to. */
export async function loadVerdict(shard: Shard, id: string, column: string): Promise<Verdict> {
  const stored: Verdict | PartList = JSON.parse(column)
  if (!('parts' in stored)) return stored
  let text = ''
  for (let part = 0; part < stored.parts; part++) {
    // No barrier: the parts were committed before the row.
    const row = await shard.use((db) =>
      db
        .selectFrom('lasthit_outcome_parts')
        .select('body')
        .where((eb) => eb.and({ battle_id: id, digest: stored.digest, part }))
        .executeTakeFirst(),
    )
    text += row?.body ?? ''
  }
  if (hash('sha256', text) !== stored.digest)
    throw new DamagedVerdictError(
      `battle ${JSON.stringify(id)} has an outcome whose parts are missing or changed`,
    )
  return JSON.parse(text)
}
