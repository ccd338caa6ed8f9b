import { sql } from 'kysely'
import { isStoreFault } from '../protocol/errors.js'
import type { Health } from '../protocol/health.js'
import type { Shard } from '../store/mysql/shard.js'
import { NOW_MS } from '../store/mysql/tables.js'
import { SILENT_AFTER_MS } from '../store/mysql/users.js'
import { probeRedis } from '../store/redis/connection.js'
import type { Stores } from './readiness.js'

/** It answers whichever stores are down. */
export async function reportHealth(stores: Stores & { readonly node: string }): Promise<Health> {
  const { node, redis, shards, shardHealth } = stores
  const [nodes, states, redisState] = await Promise.all([
    listNodes(shards.all[0] as Shard),
    Promise.all(shards.all.map((shard) => describeShard(shard, shardHealth[shard.index]?.refusing))),
    probeRedis(redis).then(
      () => 'up' as const,
      () => 'down' as const,
    ),
  ])
  return { node, nodes, shards: states, redis: { state: redisState } }
}

async function listNodes(shard: Shard): Promise<Health['nodes']> {
  try {
    const rows = await shard.use((db) =>
      db
        .selectFrom('lasthit_nodes')
        .select(['node', 'host', 'pid', sql<number>`${NOW_MS} - seen_at`.as('silentMs')])
        .orderBy('host')
        .orderBy('node')
        .execute(),
    )
    return rows.map((row) => ({ ...row, state: row.silentMs < SILENT_AFTER_MS ? 'live' : 'silent' }))
  } catch (error) {
    if (!isStoreFault(error)) throw error
    return null
  }
}

async function describeShard(shard: Shard, refusing = false): Promise<Health['shards'][number]> {
  const which = { shard: shard.index, name: shard.name }
  try {
    const { parked } = await shard.use((db) =>
      db
        .selectFrom('lasthit_battles')
        .select(db.fn.countAll<number>().as('parked'))
        .where('status', '=', 'parked')
        .executeTakeFirstOrThrow(),
    )
    return { ...which, state: refusing ? 'no_writes' : 'up', message: null, parked }
  } catch (error) {
    if (!isStoreFault(error)) throw error
    return {
      ...which,
      state: shard.timeline.refusal ? 'behind' : 'down',
      message: error.message,
      parked: null,
    }
  }
}
