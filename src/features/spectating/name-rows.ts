import { readErasedPlayers } from '../../battle/erasure/erased-players.js'
import { namesIn } from '../../protocol/names.js'
import type { Shard } from '../../store/mysql/shard.js'

/** The names that players joined a battle under. They go when its log is pruned, so its final view may know more. */
export async function readNames(shard: Shard, id: string, finalView: unknown): Promise<Map<string, string>> {
  const rows = await shard.use((db) =>
    db.selectFrom('lasthit_sightings').select(['player_id', 'name']).where('battle_id', '=', id).execute(),
  )
  const names = namesIn(finalView)
  for (const { player_id, name } of rows) if (name !== null) names.set(player_id, name)
  for (const player of await readErasedPlayers(shard, id)) names.delete(player)
  return names
}

/** The name that a player had in one battle of a shard or, with none given, in the latest. */
export function readName(
  shard: Shard,
  player: string,
  battle?: string,
): Promise<{ name: string | null; seen_at: number } | undefined> {
  return shard.use((db) =>
    db
      .selectFrom('lasthit_sightings')
      .select(['name', 'seen_at'])
      .where('player_id', '=', player)
      .where('name', 'is not', null)
      .$if(battle !== undefined, (query) => query.where('battle_id', '=', battle ?? ''))
      .orderBy('seen_at', 'desc')
      .limit(1)
      .executeTakeFirst(),
  )
}
