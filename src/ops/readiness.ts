import { LasthitError } from '../protocol/errors.js'
import type { StoreHealth } from '../store/health.js'
import type { Shards } from '../store/mysql/shards.js'
import { probeRedis, type RedisClient } from '../store/redis/connection.js'

export interface Stores {
  readonly redis: RedisClient
  readonly shards: Shards
  readonly shardHealth: readonly StoreHealth[]
}

/** Throws if no battle could go on. One shard holds up only its own, so it must not take every node out of service. */
export async function checkStores({ redis, shards, shardHealth }: Stores): Promise<void> {
  const writable = shards.all.filter(({ index }) => !shardHealth[index]?.refusing)
  await Promise.all([probeRedis(redis), Promise.any(writable.map((shard) => shard.ping()))]).catch(
    (error) => {
      const why = error instanceof AggregateError ? 'No MySQL shard takes writes.' : 'Redis takes no writes.'
      throw new LasthitError('unavailable', why)
    },
  )
}
