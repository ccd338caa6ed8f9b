import type { Namespaces } from '../../store/mysql/namespaces.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { RedisClient } from '../../store/redis/connection.js'
import type { Mutex } from '../../store/redis/mutex.js'
import type { Tasks } from '../../runtime/tasks.js'
import { Boards } from './boards.js'
import { Ranker } from './ranker.js'
import { Rankings } from './rankings.js'

interface Parts {
  readonly shards: Shards
  readonly namespaces: Namespaces
  readonly redis: RedisClient
  readonly mutex: Mutex
  readonly tasks: Tasks
}

/** Starts the writing side of rankings, and returns it with the reading side. */
export function openRankings({ shards, namespaces, redis, mutex, tasks }: Parts): {
  ranker: Ranker
  rankings: Rankings
} {
  // A board spans the shards, so it goes by the first one's name, which adding a shard does not change.
  const boards = new Boards(redis, () => namespaces.of(shards.all[0] as Shard))
  const ranker = new Ranker({ shards, boards, tasks })
  ranker.start()
  return { ranker, rankings: new Rankings({ shards, boards, mutex, tasks }) }
}
