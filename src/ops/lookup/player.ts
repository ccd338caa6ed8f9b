import { z } from 'zod'
import { readName } from '../../features/spectating/name-rows.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { UnreachableShards } from '../unreachable-shards.js'

export const playerSchema = z.object({
  id: z.string(),
  name: z.string().nullable().describe('As in their latest battle whose log is kept.'),
})

/** Undefined for an ID that has no ledger and was seated in no battle. */
export async function findPlayer(
  shards: Shards,
  unreachable: UnreachableShards,
  id: string,
): Promise<z.infer<typeof playerSchema> | undefined> {
  const seen = await Promise.all(
    shards.all.map((shard) => unreachable.around(shard, () => readName(shard, id))),
  )
  const [latest] = seen.filter((row) => row !== undefined).sort((a, b) => b.seen_at - a.seen_at)
  if (latest) return { id, name: latest.name }
  const shard = shards.find(id)
  const books =
    shard &&
    (await unreachable.around(shard, () =>
      shard.use((db) =>
        db.selectFrom('lasthit_players').select('player_id').where('player_id', '=', id).executeTakeFirst(),
      ),
    ))
  return books && { id, name: null }
}
