import { withShards } from '../offline.js'
import { createKey, readKeys, revokeKey } from '../ops/staff/keys.js'
import { staffShardOf } from '../ops/staff/tables.js'
import type { ServerOptions } from '../options.js'

const NAME = 'developer'
const MAKER = 'lasthit dev'

/** An admin's key for this run of `lasthit dev`. The last run's key is revoked. */
export function renewDevKey(options: ServerOptions): Promise<string> {
  return withShards(options, async (shards) => {
    const shard = staffShardOf(shards)
    const keys = [...(await shard.use(readKeys)).values()]
    if (keys.some(({ name }) => name === NAME)) await revokeKey(shard, NAME, MAKER)
    return (await createKey(shard, { name: NAME, role: 'admin' }, MAKER)).key
  })
}
