import { sql } from 'kysely'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Proposal } from './correction.js'
import { type CorrectionStatus, type Effect, MAX_SKIPPED_SHOWN } from './schemas.js'

const PAGE = 50
/** For a statement that goes through all of a revision's battles, or all corrected items. */
export const SCAN_MS = 30_000
const MAX_WHY_CHARS = 500

/** The ended battles on a shard that a correction is not done with, a page at a time. */
export async function* battlesLeft(shard: Shard, { revision, number }: Proposal): AsyncGenerator<string[]> {
  for (let after = { corrected: 0, id: '' }; ; ) {
    const { corrected, id } = after
    const page = await shard.use((db) =>
      db
        .selectFrom('lasthit_battles')
        .select(['corrected', 'id'])
        .where('catalog_revision', '=', revision)
        .where('corrected', '<', number)
        .where('status', '=', 'ended')
        .where(sql<boolean>`(corrected > ${corrected} OR (corrected = ${corrected} AND id > ${id}))`)
        .orderBy('corrected')
        .orderBy('id')
        .limit(PAGE)
        .execute(),
    )
    if (page.length > 0) yield page.map((row) => row.id)
    const last = page[PAGE - 1]
    if (!last) return
    after = last
  }
}

export async function markCorrected(
  shard: Shard,
  id: string,
  number: number,
  skippedWhy?: string,
): Promise<void> {
  await shard.use((db) =>
    db
      .updateTable('lasthit_battles')
      .set({ corrected: number, skipped_why: skippedWhy?.slice(0, MAX_WHY_CHARS) ?? null })
      .where('id', '=', id)
      .where('corrected', '<', number)
      .execute(),
  )
}

export async function countBattles(
  shards: Shards,
  { revision, number }: Proposal,
): Promise<CorrectionStatus['battles']> {
  const state = sql<keyof CorrectionStatus['battles']>`CASE WHEN status != 'ended' THEN 'open'
    WHEN corrected < ${number} THEN 'left' WHEN skipped_why IS NULL THEN 'corrected' ELSE 'skipped' END`
  const counts = { corrected: 0, skipped: 0, left: 0, open: 0 }
  for (const shard of shards.all) {
    const rows = await shard.use(
      (db) =>
        db
          .selectFrom('lasthit_battles')
          .select(({ fn }) => [state.as('state'), fn.countAll<number>().as('count')])
          .where('catalog_revision', '=', revision)
          .groupBy('state')
          .execute(),
      SCAN_MS,
    )
    for (const row of rows) counts[row.state] += row.count
  }
  return counts
}

export async function listSkipped(
  shards: Shards,
  { revision, number }: Proposal,
): Promise<Effect['skipped']> {
  const reads = shards.all.map((shard) =>
    shard.use(
      (db) =>
        db
          .selectFrom('lasthit_battles')
          .select(['id as battle', sql<string>`skipped_why`.as('why')])
          .where((eb) => eb.and({ catalog_revision: revision, corrected: number }))
          .where('skipped_why', 'is not', null)
          .limit(MAX_SKIPPED_SHOWN)
          .execute(),
      SCAN_MS,
    ),
  )
  return (await Promise.all(reads)).flat().slice(0, MAX_SKIPPED_SHOWN)
}
