// Rows as the server's own bytes. Nothing here parses a value, so nothing can round or recode one.
import { escapeId, type PoolConnection } from 'mysql2'
import type { Connection, ResultSetHeader } from 'mysql2/promise'
import type { Shard } from '../../store/mysql/shard.js'

export type RawRow = (Buffer | null)[]

/** No statement here is worth interrupting: the operator can always kill the command and run it again. */
export const PATIENT_MS = 14 * 24 * 60 * 60 * 1000
const ROWS_PER_DELETE = 5000

export function quoteName(name: string): string {
  return escapeId(name, true)
}

/** A connection that may sit idle, and takes whatever the source accepted. The verification is the check. */
export function withRaw<T>(
  shard: Shard,
  work: (sql: Connection, core: PoolConnection) => Promise<T>,
): Promise<T> {
  return shard.use(async (_, core) => {
    const sql = core.promise()
    const seconds = PATIENT_MS / 1000
    // Without foreign key checks, tables can move in any order, and no delete cascades.
    await sql.query(
      `SET SESSION wait_timeout = ?, net_write_timeout = ?, innodb_lock_wait_timeout = 60, foreign_key_checks = 0,
        sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'`,
      [seconds, seconds],
    )
    return work(sql, core)
  }, PATIENT_MS)
}

/** Streams a result. The server sends no faster than `onRow` takes it. */
export function scan(
  shard: Shard,
  select: string,
  onRow: (row: RawRow) => Promise<void> | void,
): Promise<void> {
  return withRaw(shard, async (_, core) => {
    const rows = core.query({ sql: select, rowsAsArray: true, typeCast: false }).stream({ highWaterMark: 16 })
    // mysql2 tells the connection of a broken link, and not the stream.
    const onBreak = (error: Error): unknown => rows.destroy(error)
    core.once('error', onBreak)
    try {
      for await (const row of rows) await onRow(row)
    } catch (error) {
      core.destroy()
      throw error
    } finally {
      core.off('error', onBreak)
    }
  })
}

/** In short transactions, however many rows match. */
export function deleteRows(shard: Shard, table: string, where = 'TRUE'): Promise<void> {
  return withRaw(shard, async (sql) => {
    const statement = `DELETE FROM ${quoteName(table)} WHERE ${where} LIMIT ${ROWS_PER_DELETE}`
    while ((await sql.query<ResultSetHeader>(statement))[0].affectedRows === ROWS_PER_DELETE);
  })
}
