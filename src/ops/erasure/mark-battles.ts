import { type RawBuilder, sql } from 'kysely'
import { announceErasure } from '../../battle/erasure/erasure-news.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import { chunksOf } from '../../store/mysql/chunks.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'
import { ERASURE_JOBS } from './job-kinds.js'

const BATTLES_PER_STATEMENT = 500

/** From here on, no ticket brings the player's name or stats into a battle of this shard. */
export async function recordErasure(db: Db, player: string): Promise<void> {
  await db
    .insertInto('lasthit_erasures')
    .values({ player, requested_at: NOW_MS })
    .onDuplicateKeyUpdate({ player })
    .execute()
}

/**
 * The IDs of a shard's battles that may have the player's name, from two indexes. Sightings add those who were
 * refused, whose ticket is in the log all the same.
 */
export function battlesOf(player: string): RawBuilder<{ id: string }> {
  return sql`SELECT b.id FROM (
      SELECT battle_id FROM lasthit_participants WHERE player_id = ${player}
      UNION SELECT battle_id FROM lasthit_sightings WHERE player_id = ${player}
    ) AS joined STRAIGHT_JOIN lasthit_battles AS b ON b.id = joined.battle_id
    LEFT JOIN lasthit_erasures AS erasure ON erasure.player = ${player}
    WHERE (erasure.player IS NULL OR b.created_at <= erasure.requested_at)`
}

/** Hides the player in every battle of a shard, and queues each one's cleaning. It is safe to repeat. */
export async function markBattles(shard: Shard, player: string): Promise<void> {
  await shard.use((db) => recordErasure(db, player))
  // Not null, which a note that is still on its way would fill in again.
  await shard.use((db) =>
    db.updateTable('lasthit_sightings').set({ name: player }).where('player_id', '=', player).execute(),
  )
  const { rows } = await shard.use((db) =>
    sql<{ id: string }>`${battlesOf(player)} AND NOT EXISTS (
      SELECT 1 FROM lasthit_erased_battles WHERE battle_id = b.id AND player_id = ${player})`.execute(db),
  )
  await markAfresh(
    shard,
    player,
    rows.map((row) => row.id),
  )
  // In case an earlier run died between the two.
  await announceErasure(shard, player)
}

export async function markAfresh(shard: Shard, player: string, battles: readonly string[]): Promise<void> {
  for (const chunk of chunksOf(battles, BATTLES_PER_STATEMENT)) {
    await shard.transaction(async (db) => {
      await db
        .insertInto('lasthit_erased_battles')
        .values(chunk.map((battle_id) => ({ battle_id, player_id: player, stage: 'marked' as const })))
        .onDuplicateKeyUpdate({ stage: 'marked' })
        .execute()
      await enqueue(
        db,
        chunk.map((owner) => ({ owner, kind: ERASURE_JOBS.battle, key: '' })),
      )
    })
    await announceErasure(shard, player)
  }
}
