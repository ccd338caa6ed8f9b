import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { MIGRATION_TABLE, MIGRATIONS } from '../migrations/index.js'
import { isMissingTable } from './errors.js'
import type { ShardMap } from './shard-map.js'
import type { Db, Tables } from './tables.js'

/** With its own ID appended, the named lock that marks a connection as one of ours for as long as it lives. */
export const IN_USE_LOCK = 'lasthit-in-use:'

/** The notice of a shard that is open. Release 0.1.0 takes any notice to mean closed, and prints it. */
export const OPEN_NOTICE = 'it has been migrated past Lasthit 0.1.0. Run a newer version.'

export type Identity = Tables['lasthit_shard']

/** What the shard says that it owns; undefined before its first migration. */
export async function readIdentity(db: Db): Promise<Identity | undefined> {
  try {
    return await db.selectFrom('lasthit_shard').selectAll().executeTakeFirst()
  } catch (error) {
    if (isMissingTable(error)) return undefined
    throw error
  }
}

export function checkIdentity(name: string, identity: Identity, index: number, map: ShardMap): void {
  const fail = (why: string): never => {
    throw new LasthitError('shard_mismatch', `${name} ${why}`)
  }
  if (identity.notice !== null && identity.notice !== OPEN_NOTICE) fail(`is closed: ${identity.notice}`)
  if (identity.shard_index !== index || identity.shard_count !== map.count) {
    fail(
      `was set up as shard ${identity.shard_index} of ${identity.shard_count}, but is listed as ${index} of ` +
        `${map.count}. Keep LASTHIT_MYSQL_URLS in its order; add a shard with \`lasthit reshard\`.`,
    )
  }
  if (identity.fingerprint !== map.fingerprint) {
    fail('was set up with another shardOf. Give `migrate`, `serve` and `audit` the same --config.')
  }
}

export function notMigrated(name: string): LasthitError {
  return new LasthitError('not_migrated', `${name} is not up to date. Run \`lasthit migrate\`.`)
}

export async function checkMigrated(db: Db, name: string): Promise<void> {
  const { rows } = await sql`SELECT name FROM ${sql.table(MIGRATION_TABLE)}`.execute(db)
  if (rows.length < Object.keys(MIGRATIONS).length) throw notMigrated(name)
}

/** Refuses a shard that is not migrated, or is not the one that the map says. */
export async function checkShard(db: Db, name: string, index: number, map: ShardMap): Promise<void> {
  // The lock comes before the notice is read, and a reshard sets the notice before it looks for locks,
  // so at least one of the two sees the other.
  await sql`DO GET_LOCK(CONCAT(${IN_USE_LOCK}, CONNECTION_ID()), 0)`.execute(db)
  const identity = await readIdentity(db)
  if (!identity) throw notMigrated(name)
  checkIdentity(name, identity, index, map)
  await checkMigrated(db, name)
}
