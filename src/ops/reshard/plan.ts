import { randomBytes } from 'node:crypto'
import { UNTIL_PAID } from '../../battle/job-kinds.js'
import { listBranches } from '../../features/guilds/xa/xid.js'
import { LasthitError } from '../../protocol/errors.js'
import { checkIdentity, checkMigrated, notMigrated, readIdentity } from '../../store/mysql/identity.js'
import { checkServer } from '../../store/mysql/probes.js'
import type { Shard } from '../../store/mysql/shard.js'
import { assignBuckets, BUCKETS, ShardMap, type ShardOf } from '../../store/mysql/shard-map.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Move } from './journal.js'
import { hasRows, readShape } from './shape.js'
import { type Owners, sortTables } from './tables.js'
import { type Layout, Transfer } from './transfer.js'

export type Say = (line: string) => void

/** What closes a shard to nodes, and marks an added shard as this move's to fill. */
export function noticeOf({ id }: Move): string {
  return `reshard ${id} has not finished. If it was interrupted, run \`lasthit reshard --apply\` again.`
}

export function layoutOf(shards: Shards, from: number, shardOf?: ShardOf): Layout {
  const { all, map } = shards
  return { old: all.slice(0, from), added: all.slice(from), before: new ShardMap(from, shardOf), after: map }
}

/** How many shards the deployment has now, or had when the move began. */
export async function countShards(first: Shard): Promise<number> {
  return first.use(async (db) => {
    const identity = await readIdentity(db)
    if (!identity) throw notMigrated(first.name)
    await checkMigrated(db, first.name)
    return identity.shard_count
  })
}

/** Every URL must lead where it should before anything is written, on a second run as on the first. */
export async function checkShards({ old, added, before, after }: Layout, move?: Move): Promise<void> {
  const notice = move && noticeOf(move)
  const phase = move?.phase ?? 'closing'
  for (const shard of [...old, ...added]) {
    const fail = (why: string): never => {
      throw new LasthitError('shard_mismatch', `${shard.name} ${why}`)
    }
    const identity = await shard.use(readIdentity)
    await shard.use((db) => checkServer(db, shard.name, after.count))
    const isNew = added.includes(shard)
    if (!identity) {
      if (!isNew || phase !== 'closing') fail('is empty. Is its URL right?')
      continue
    }
    const ours = identity.notice === notice
    if (!ours && isNew && phase === 'closing')
      fail('is a shard already. List the present shards in their order, then an empty database.')
    if (!ours && (phase === 'copying' || phase === 'removing'))
      fail('is not part of this move. Is its URL right?')
    const switched = isNew || (phase !== 'closing' && identity.shard_count === after.count)
    checkIdentity(
      shard.name,
      ours ? { ...identity, notice: null } : identity,
      shard.index,
      switched ? after : before,
    )
    await shard.use((db) => checkMigrated(db, shard.name))
  }
}

export async function transfersOf(owners: Owners, layout: Layout): Promise<Transfer[]> {
  const transfers: Transfer[] = []
  for (const [name, column] of Object.entries(owners))
    transfers.push(new Transfer(await readShape(name, column, layout.old, layout.added), layout))
  return transfers
}

/** Checks and counts what would move, and says so. It writes nothing. */
export async function planMove(
  layout: Layout,
  playerTables: Owners,
  say: Say,
  earlier?: Move,
): Promise<Move> {
  const { old, added, before, after } = layout
  const { owners, staying } = await sortTables(old[0] as Shard, playerTables)
  const transfers = await transfersOf(owners, layout)
  for (const shard of added) {
    // One that has an identity is this move's, with what an earlier run copied.
    if (await shard.use(readIdentity)) continue
    for (const table of Object.keys(owners)) {
      if (await hasRows(shard, table))
        throw new LasthitError(
          'shard_mismatch',
          `${shard.name} has rows in ${table}. A new shard must start empty.`,
        )
    }
  }
  const buckets = assignBuckets(after.count).filter((owner) => owner >= before.count).length
  say(`From ${before.count} to ${after.count} shards: ${buckets} of ${BUCKETS} buckets move.`)
  for (const shard of added) say(`New: ${shard.name}`)
  const moving: Record<string, number> = {}
  for (const transfer of transfers) {
    const counts = await transfer.count()
    moving[transfer.shape.name] = counts.moving
    say(`  ${transfer.shape.name}: ${counts.moving} of ${counts.rows} rows move`)
  }
  if (staying.length > 0)
    say(`These stay where they are, unless you name them with --table: ${staying.join(', ')}`)
  await describeUnfinished(old, say)
  const id = earlier?.id ?? randomBytes(6).toString('hex')
  return { id, from: before.count, to: after.count, owners, moving, phase: 'closing', done: [] }
}

async function describeUnfinished(old: readonly Shard[], say: Say): Promise<void> {
  let battles = 0
  let branches = 0
  for (const shard of old) {
    const { unfinished } = await shard.use((db) =>
      db
        .selectFrom('lasthit_jobs')
        .select(({ fn }) => fn.countAll<number>().as('unfinished'))
        .where('kind', 'in', UNTIL_PAID)
        .executeTakeFirstOrThrow(),
    )
    battles += unfinished
    if (old.length > 1) branches += (await listBranches(shard)).length
  }
  if (battles > 0)
    say(`Battles open or not yet paid in full: ${battles}. They go on afterwards; their clocks don't stop.`)
  if (branches > 0) say(`Guild changes left undecided: ${branches}. They are finished first.`)
}
