import { sql } from 'kysely'
import { LasthitError } from '../protocol/errors.js'
import { errnoOf } from './errors.js'
import { MIGRATION_TABLE, MIGRATIONS } from './migrations.js'
import type { ShardMap } from './shard-map.js'
import type { Db, Tables } from './tables/index.js'

const NO_SUCH_TABLE = 1146

export type Identity = Tables['lasthit_shard']

/** What the shard says that it owns; undefined before its first migration. */
export async function readIdentity(db: Db): Promise<Identity | undefined> {
  try {
    return await db.selectFrom('lasthit_shard').selectAll().executeTakeFirst()
  } catch (error) {
    if (errnoOf(error) === NO_SUCH_TABLE) return undefined
    throw error
  }
}

export function checkIdentity(name: string, identity: Identity, index: number, map: ShardMap): void {
  const fail = (why: string): never => {
    throw new LasthitError('shard_mismatch', `${name} ${why}`)
  }
  if (identity.notice !== null) fail(`is closed: ${identity.notice}`)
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

/** Refuses a shard that is not migrated, is not the one that the map says, or could forget a commit. */
export async function checkShard(db: Db, name: string, index: number, map: ShardMap): Promise<void> {
  const behind = new LasthitError('not_migrated', `${name} is not up to date. Run \`lasthit migrate\`.`)
  const identity = await readIdentity(db)
  if (!identity) throw behind
  checkIdentity(name, identity, index, map)
  const { rows } = await sql<{ flush: number; binlog: number; sync: number; migrations: number }>`
    SELECT @@innodb_flush_log_at_trx_commit AS \`flush\`, @@log_bin AS \`binlog\`, @@sync_binlog AS \`sync\`,
      (SELECT COUNT(*) FROM ${sql.table(MIGRATION_TABLE)}) AS migrations`.execute(db)
  for (const { flush, binlog, sync, migrations } of rows) {
    if (migrations < Object.keys(MIGRATIONS).length) throw behind
    // MariaDB's 3 flushes more often than 1. With a binlog, recovery rolls back whatever the binlog lost.
    const needed = ![1, 3].includes(flush)
      ? 'innodb_flush_log_at_trx_commit'
      : binlog && sync !== 1 && 'sync_binlog'
    if (needed) throw new LasthitError('not_durable', `${name} could forget a commit. Set ${needed} = 1.`)
  }
}
