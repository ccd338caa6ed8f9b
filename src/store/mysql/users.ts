import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { IN_USE_LOCK } from './identity.js'
import { FORGET_MS, HEARTBEAT_MS } from './presence.js'
import type { Shard } from './shard.js'
import { NOW_MS } from './tables.js'

export const SILENT_AFTER_MS = 3 * HEARTBEAT_MS

/**
 * Names whatever still uses the shards. The list of nodes finds those that are idle or frozen. The connections
 * find every other command too, and once the shards are closed, no connection that is missed here can get in.
 */
export async function findUsers(shards: readonly Shard[], ignoreSilent: boolean): Promise<string[]> {
  const nodes = await (shards[0] as Shard).use((db) =>
    db
      .selectFrom('lasthit_nodes')
      .select(['node', 'host', 'pid', sql<number>`${NOW_MS} - seen_at`.as('silentMs')])
      .where('seen_at', '>', sql<number>`${NOW_MS} - ${ignoreSilent ? SILENT_AFTER_MS : FORGET_MS}`)
      .execute(),
  )
  const users = nodes.map(({ node, host, pid, silentMs }) => {
    const who = `node ${node} (process ${pid} on ${host}) was heard from ${Math.round(silentMs / 1000)} s ago`
    return silentMs < SILENT_AFTER_MS
      ? who
      : `${who}; if it is dead and not frozen, add --ignore-silent-nodes`
  })
  return [...users, ...(await findConnections(shards))]
}

/** Without the PROCESS privilege it sees only the connections of its own account. */
export async function findConnections(shards: readonly Shard[]): Promise<string[]> {
  const users: string[] = []
  for (const shard of shards) {
    const { rows } = await shard.use((db) =>
      sql<{
        host: string
      }>`SELECT DISTINCT SUBSTRING_INDEX(HOST, ':', 1) AS host FROM information_schema.PROCESSLIST
        WHERE DB = DATABASE() AND IS_USED_LOCK(CONCAT(${IN_USE_LOCK}, ID)) IS NOT NULL`.execute(db),
    )
    for (const { host } of rows) users.push(`a node or a command on ${host} is connected to ${shard.name}`)
  }
  return users
}

export function inUse(users: readonly string[]): LasthitError {
  return new LasthitError('shards_in_use', `Stop every node first:\n  ${users.join('\n  ')}`)
}
