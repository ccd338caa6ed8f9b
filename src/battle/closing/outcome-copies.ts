// Each outcome is copied to the next shard, from which `recover` brings it back if the battle's own shard loses it.
import { hash } from 'node:crypto'
import { sql } from 'kysely'
import type { Definition } from '../../engine/definition.js'
import type { Verdict } from '../../engine/verdict.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { tagsIn } from '../finding/listing-rows.js'
import { cutIntoParts } from './outcome-rows.js'

/** More than a copy adds, so old ones never pile up. */
const EXPIRED_PER_PART = 8

export interface OutcomeCopy {
  readonly definition: Definition
  readonly requestHash: string
  readonly tags: readonly string[]
  readonly verdict: Verdict
}

export function keeperOf({ all }: Shards, home: Shard): Shard {
  return all[(home.index + 1) % all.length] as Shard
}

export async function copyOutcome(
  shards: Shards,
  definition: Definition,
  verdict: Verdict,
  keepMs: number,
): Promise<undefined> {
  const { id } = definition
  const home = shards.of(id)
  const keeper = keeperOf(shards, home)
  const row = await home.use((db) =>
    db
      .selectFrom('lasthit_battles')
      .select(['request_hash', 'tags'])
      .where('id', '=', id)
      .executeTakeFirstOrThrow(),
  )
  const copy: OutcomeCopy = { definition, requestHash: row.request_hash, tags: tagsIn(row.tags), verdict }
  const bytes = Buffer.from(JSON.stringify(copy))
  const digest = hash('sha256', bytes)
  for (const [part, body] of cutIntoParts(bytes).entries()) {
    await keeper.use(async (db) => {
      await db
        .insertInto('lasthit_outcome_copies')
        .values({ battle: id, digest, part, body, copied_at: NOW_MS })
        .onDuplicateKeyUpdate({ part })
        .execute()
      await db
        .deleteFrom('lasthit_outcome_copies')
        .where('copied_at', '<', sql<number>`${NOW_MS} - ${keepMs}`)
        .orderBy('copied_at')
        .limit(EXPIRED_PER_PART)
        .execute()
    })
  }
}

/** The oldest whole copy that a shard keeps of a battle's outcome. */
export async function readOutcomeCopy(keeper: Shard, id: string): Promise<OutcomeCopy | undefined> {
  const rows = await keeper.use((db) =>
    db.selectFrom('lasthit_outcome_copies').selectAll().where('battle', '=', id).orderBy('part').execute(),
  )
  const firsts = rows.filter(({ part }) => part === 0).sort((a, b) => a.copied_at - b.copied_at)
  for (const { digest } of firsts) {
    const text = rows.flatMap((row) => (row.digest === digest ? [row.body] : [])).join('')
    if (hash('sha256', text) === digest) return JSON.parse(text)
  }
  return undefined
}
