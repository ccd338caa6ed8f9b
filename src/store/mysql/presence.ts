import { hostname } from 'node:os'
import { sql } from 'kysely'
import { within } from '../../runtime/deadline.js'
import type { ShutdownStack } from '../../runtime/shutdown-stack.js'
import type { Tasks } from '../../runtime/tasks.js'
import type { Shard } from './shard.js'
import type { Shards } from './shards.js'
import { NOW_MS } from './tables.js'

export const HEARTBEAT_MS = 5000
/** A node that has been silent for this long is taken for dead. */
export const FORGET_MS = 24 * 60 * 60 * 1000
const GOODBYE_MS = 1000

/**
 * Lists this node on shard 0 until it stops, so that `reshard` and `migrate` can name it. Call it before `tasks` gets
 * its own closer: the goodbye must come after the last heartbeat.
 */
export async function announceNode(
  node: string,
  shards: Shards,
  tasks: Tasks,
  shutdown: ShutdownStack,
): Promise<void> {
  const shard = shards.all[0] as Shard
  const beat = (): Promise<void> =>
    shard.use(async (db) => {
      await db
        .insertInto('lasthit_nodes')
        .values({ node, host: hostname(), pid: process.pid, seen_at: NOW_MS })
        .onDuplicateKeyUpdate({ seen_at: NOW_MS })
        .execute()
    })
  shutdown.add(() => {
    const goodbye = shard.use((db) => db.deleteFrom('lasthit_nodes').where('node', '=', node).execute())
    // With shard 0 down the row stays, as after a crash.
    return within(GOODBYE_MS, goodbye, () => new Error('no answer')).catch(() => {})
  })
  tasks.every('the heartbeat', HEARTBEAT_MS, beat)
  const forgetDead = (): Promise<unknown> =>
    shard.use((db) =>
      db.deleteFrom('lasthit_nodes').where('seen_at', '<', sql<number>`${NOW_MS} - ${FORGET_MS}`).execute(),
    )
  await beat()
    .then(forgetDead)
    .catch((error) => tasks.report('the heartbeat', error))
}
