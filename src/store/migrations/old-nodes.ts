import { setTimeout as sleep } from 'node:timers/promises'
import { OPEN_NOTICE, readIdentity } from '../mysql/identity.js'
import type { Shard } from '../mysql/shard.js'
import type { Db } from '../mysql/tables.js'
import { findConnections, findUsers, inUse, SILENT_AFTER_MS } from '../mysql/users.js'
import { hasColumn } from './ddl.js'

const LOOK_AGAIN_MS = 250
/** For the server to notice that a process which has just exited is gone. */
const HANG_UP_MS = 1000

/**
 * Release 0.1.0 can read neither today's tables nor today's logs. This refuses while anything uses a shard that it
 * could still run on, and then closes those shards to it for good.
 */
export async function shutOutOldNodes(shards: readonly Shard[]): Promise<void> {
  const old: Shard[] = []
  for (const shard of shards) if (await shard.use(suitsOldNodes)) old.push(shard)
  if (old.length === 0) return
  await refuseUsers(old)
  for (const shard of old)
    await shard.use((db) =>
      db.updateTable('lasthit_shard').set({ notice: OPEN_NOTICE }).where('notice', 'is', null).execute(),
    )
  // A node reads the notice on each new connection, so only one that got in just before is left to find.
  await refuseUsers(old)
}

async function suitsOldNodes(db: Db): Promise<boolean> {
  const identity = await readIdentity(db)
  if (!identity) return false
  // The column tells of a run that stopped after it had set the notice.
  return identity.notice === null || hasColumn(db, 'lasthit_battles', 'sweep_at')
}

/** A node that was killed stays listed, so one with no connection gets the time to fall silent. */
async function refuseUsers(shards: readonly Shard[]): Promise<void> {
  for (const startedAt = performance.now(); ; await sleep(LOOK_AGAIN_MS)) {
    const users = await findUsers(shards, true)
    if (users.length === 0) return
    const connected = (await findConnections(shards)).length > 0
    if (performance.now() - startedAt > (connected ? HANG_UP_MS : SILENT_AFTER_MS)) throw inUse(users)
  }
}
