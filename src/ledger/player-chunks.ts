import { chunksOf } from '../store/mysql/chunks.js'
import { isUnavailable } from '../store/mysql/errors.js'
import { barrier, type Shard } from '../store/mysql/shard.js'
import type { Shards } from '../store/mysql/shards.js'

const PLAYERS_PER_CHUNK = 64

interface OfPlayer {
  readonly player: string
}

type Work<T> = (shard: Shard, chunk: readonly T[]) => Promise<void>

/** Works on the players' shards side by side. If one fails, the others are finished before it throws. */
export async function inChunks<T extends OfPlayer>(
  shards: Shards,
  all: readonly T[],
  work: Work<T>,
): Promise<void> {
  const runs = [...shards.group(all, ({ player }) => player)].map(async ([shard, some]) => {
    for (const chunk of chunksOf(some, PLAYERS_PER_CHUNK)) await work(shard, chunk)
  })
  await Promise.allSettled(runs)
  await Promise.all(runs)
}

/** A chunk that fails is tried again player by player, so that one who can't be served holds up nobody else. */
export function commitInChunks<T extends OfPlayer>(
  shards: Shards,
  all: readonly T[],
  commit: Work<T>,
  onFault: (one: T, error: Error) => void,
): Promise<void> {
  const attempt: Work<T> = async (shard, chunk) => {
    try {
      await commit(shard, chunk)
    } catch (error) {
      // If the shard answers, the trouble was some player's own, such as a row that is locked.
      if (isUnavailable(error)) await shard.use(barrier)
      for (const one of chunk) {
        if (chunk.length > 1) await attempt(shard, [one])
        else onFault(one, error as Error)
      }
    }
  }
  return inChunks(shards, all, attempt)
}
