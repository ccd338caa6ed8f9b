import { sql } from 'kysely'
import { chunksOf } from '../store/mysql/chunks.js'
import type { Shard } from '../store/mysql/shard.js'
import { PLAYERS_PER_READ } from './results.js'

/** Which grants of a battle to these players, all of one shard, are reversed, or were by a time. */
export async function readReversedGrants(
  shard: Shard,
  battleId: string,
  players: readonly string[],
  by = Number.MAX_SAFE_INTEGER,
): Promise<{ player: string; index: number }[]> {
  const reversed = []
  for (const chunk of chunksOf(players, PLAYERS_PER_READ)) {
    const rows = await shard.read((db) =>
      db
        .selectFrom('lasthit_ledger as l')
        .innerJoin('lasthit_ledger as r', 'r.player_id', 'l.player_id')
        .select(['l.player_id as player', 'l.source_index as index'])
        .where('l.player_id', 'in', chunk)
        .where((eb) =>
          eb.and({ 'l.source_kind': 'battle', 'l.source_id': battleId, 'r.source_kind': 'reversal' }),
        )
        .where('r.source_id', '=', sql<string>`CAST(l.entry AS BINARY)`)
        .where('r.created_at', '<=', by)
        .execute(),
    )
    reversed.push(...rows)
  }
  return reversed
}
