import { createHash } from 'node:crypto'
import { type RawBuilder, sql } from 'kysely'
import { LasthitError } from '../../../protocol/errors.js'
import { errnoOf } from '../../../store/mysql/errors.js'
import type { Shard } from '../../../store/mysql/shard.js'
import type { Db } from '../../../store/mysql/tables.js'

/** A missing privilege, as MySQL reports it for XA RECOVER. */
const DENIED = [1227, 1401]

/** Names a branch that gets prepared. It is all that a resolver learns of it. */
export interface Xid {
  /** The key of the decision. */
  readonly id: string
  /** Stands for the database that the branch is in. */
  readonly tag: string
  /** The index of the shard that holds the decision. */
  readonly decider: number
}

export function xidSql({ id, tag, decider }: Xid): RawBuilder<unknown> {
  return sql`${id}, ${`${tag}:${decider}`}`
}

/**
 * The prepared branches of this database, and the tag that marks them. XA RECOVER lists those of the whole
 * server, where other shards and other deployments may live, but no two of them share a database's name.
 */
export async function recover(db: Db, shard: Shard): Promise<{ tag: string; branches: Xid[] }> {
  const { name } = await db.selectNoFrom(sql<string>`DATABASE()`.as('name')).executeTakeFirstOrThrow()
  const tag = `lasthit:${createHash('sha256').update(name).digest('hex').slice(0, 32)}`
  const { rows } = await sql<{ data: string }>`XA RECOVER`.execute(db).catch((error) => {
    if (!DENIED.includes(errnoOf(error) ?? 0)) throw error
    const remedy = 'GRANT XA_RECOVER_ADMIN ON *.* to its user'
    throw new LasthitError('store_denied', `${shard.name} refuses XA RECOVER, which guilds need: ${remedy}.`)
  })
  const branches = rows.flatMap(({ data }) => {
    const [, id, decider] = new RegExp(`^([0-9a-f]{32})${tag}:(\\d+)$`).exec(data) ?? []
    return id ? [{ id, tag, decider: Number(decider) }] : []
  })
  return { tag, branches }
}

export async function listBranches(shard: Shard): Promise<Xid[]> {
  return (await shard.use((db) => recover(db, shard))).branches
}

/** The branch has been finished by another connection or, on MariaDB, still belongs to one. */
export function isUnknownXid(error: unknown): boolean {
  return errnoOf(error) === 1397
}
