import { hash } from 'node:crypto'
import type { Verdict } from '../../engine/verdict.js'
import type { Shard } from '../../store/mysql/shard.js'
import { NOW_MS } from '../../store/mysql/tables.js'

/** Escaped, a part still fits in a `max_allowed_packet` of 1 MiB. */
const PART_BYTES = 256 * 1024

/** What an outcome's row holds in place of a verdict that is larger than one part. */
interface PartList {
  readonly digest: string
  readonly parts: number
}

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
  const text = JSON.stringify(verdict)
  const whole = Buffer.byteLength(text) <= PART_BYTES
  const stored = whole ? text : JSON.stringify(await insertParts(shard, id, Buffer.from(text)))
  const row = { battle_id: id, verdict: stored, closed_at: NOW_MS, pruned: log === 'whole' ? 0 : 1 }
  await shard.use((db) => db.insertInto('lasthit_outcomes').values(row).execute())
  return whole ? 'whole' : 'in parts'
}

async function insertParts(shard: Shard, id: string, bytes: Buffer): Promise<PartList> {
  const digest = hash('sha256', bytes)
  const bodies = cutIntoParts(bytes)
  for (const [part, body] of bodies.entries()) {
    await shard.use((db) =>
      db
        .insertInto('lasthit_outcome_parts')
        .values({ battle_id: id, digest, part, body })
        .onDuplicateKeyUpdate({ part })
        .execute(),
    )
  }
  return { digest, parts: bodies.length }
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
