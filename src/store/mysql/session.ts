import { Kysely, type KyselyPlugin, MysqlDialect, type MysqlPoolConnection, sql } from 'kysely'
import type { PoolConnection } from 'mysql2'
import type { Db } from './tables.js'

/** The server hangs up on a connection idle for this long, which ends the transaction of a frozen node. */
export const IDLE_LIMIT_SECONDS = 5

const bytesAsText: KyselyPlugin = {
  transformQuery: ({ node }) => node,
  async transformResult({ result }) {
    for (const row of result.rows) {
      for (const column in row) if (Buffer.isBuffer(row[column])) row[column] = row[column].toString()
    }
    return result
  },
}

/** Sets a new connection up, and returns a query builder that uses this connection and no other. */
export async function openSession(connection: PoolConnection): Promise<Db> {
  const bound = { query: connection.query.bind(connection), release() {} } as MysqlPoolConnection
  const dialect = new MysqlDialect({ pool: { getConnection: (use) => use(null, bound), end() {} } })
  const db: Db = new Kysely({ dialect, plugins: [bytesAsText] })
  // A statement that waits for a lock outlives our hang-up, and keeps its place among the server's connections.
  await sql`SET SESSION time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
    autocommit = 1, innodb_lock_wait_timeout = 3, lock_wait_timeout = 3,
    wait_timeout = ${IDLE_LIMIT_SECONDS}`.execute(db)
  await sql`SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED`.execute(db)
  return db
}
