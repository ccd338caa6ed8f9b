import { sql } from 'kysely'
import { LasthitError } from '../../../protocol/errors.js'
import type { Logger } from '../../../runtime/log.js'
import type { Tasks } from '../../../runtime/tasks.js'
import { isConflict } from '../../../store/mysql/errors.js'
import { barrier, type Shard } from '../../../store/mysql/shard.js'
import type { Shards } from '../../../store/mysql/shards.js'
import { NOW_MS } from '../../../store/mysql/tables.js'
import { isUnknownXid, listBranches, recover, type Xid, xidSql } from './xid.js'

const RESOLVE_MS = 3000
const PRUNE_MS = 60_000
const KEEP_DECISIONS_MS = 24 * 60 * 60 * 1000
const DECISIONS_PER_PRUNE = 10_000

export type Resolution = 'committed' | 'rolled back'

/** Finishes a prepared branch as its decision says. Undefined if it is not ours to finish, or not yet. */
export async function resolveBranch(shards: Shards, shard: Shard, xid: Xid): Promise<Resolution | undefined> {
  const decider = shards.all[xid.decider]
  if (!decider) throw new Error(`${shard.name} has a branch that the unknown shard ${xid.decider} decides`)
  try {
    // The lock waits for a coordinator that is still at work. After it, no row means that there never will be.
    const decision = await decider.read((db) =>
      db
        .selectFrom('lasthit_xa_decisions')
        .select('xid')
        .where('xid', '=', xid.id)
        .forUpdate()
        .executeTakeFirst(),
    )
    await shard.use((db) => sql`XA ${sql.raw(decision ? 'COMMIT' : 'ROLLBACK')} ${xidSql(xid)}`.execute(db))
    return decision ? 'committed' : 'rolled back'
  } catch (error) {
    if (isConflict(error) || isUnknownXid(error)) return undefined
    throw error
  }
}

/** Deletes old decisions whose branches are finished. It needs every shard to answer. */
export async function pruneDecisions(shards: Shards): Promise<void> {
  const needed = ['']
  for (const shard of shards.all) {
    await shard.use(async (db) => {
      for (const { id } of (await recover(db, shard)).branches) needed.push(id)
      // A branch that is off the list could come back in a crash, until its commit is flushed.
      await barrier(db)
    })
  }
  for (const shard of shards.all) {
    await shard.use((db) =>
      db
        .deleteFrom('lasthit_xa_decisions')
        .where('decided_at', '<', sql<number>`${NOW_MS} - ${KEEP_DECISIONS_MS}`)
        .where('xid', 'not in', needed)
        .orderBy('decided_at')
        .limit(DECISIONS_PER_PRUNE)
        .execute(),
    )
  }
}

/** Has this node finish the branches that any node left prepared. */
export function startResolver({ shards, tasks, log }: { shards: Shards; tasks: Tasks; log: Logger }): void {
  if (shards.all.length === 1) return
  let warned = false
  // A studio that keeps its own guilds has no need to grant XA RECOVER.
  const warnOnce = (error: unknown): void => {
    if (!(error instanceof LasthitError && error.code === 'store_denied')) throw error
    if (!warned) log.warn({ reason: error.message }, 'guild changes across shards are refused')
    warned = true
  }
  const resolveAll = async (shard: Shard): Promise<void> => {
    const down = new Set<number>()
    for (const xid of await listBranches(shard)) {
      if (down.has(xid.decider)) continue
      try {
        const resolution = await resolveBranch(shards, shard, xid)
        if (resolution) log.warn({ xid: xid.id, shard: shard.index }, `a prepared branch was ${resolution}`)
      } catch (error) {
        down.add(xid.decider)
        tasks.report('a prepared branch', error, { xid: xid.id })
      }
    }
  }
  for (const shard of shards.all)
    tasks.every('the resolver', RESOLVE_MS, () => resolveAll(shard).catch(warnOnce))
  tasks.every('pruning decisions', PRUNE_MS, () => pruneDecisions(shards).catch(warnOnce))
}
