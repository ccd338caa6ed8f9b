// For the statements that a player waits for. Building one with Kysely takes about as long as MySQL takes to run it.
import { CompiledQuery, type QueryResult, type RawBuilder } from 'kysely'
import { format, raw } from 'mysql2'
import { type Db, NOW_SQL } from './tables.js'

/** The shard's time as a value for `run`. */
export const NOW = raw(NOW_SQL)

/** Each `?` takes a value. A list fills `IN (?)`, and a list of lists `VALUES ?`. */
export function run<Row>(db: Db, text: string, values: unknown[] = []): Promise<QueryResult<Row>> {
  return db.executeQuery<Row>(CompiledQuery.raw(text, values))
}

/** An expression as a value for `run`. */
export function inline(db: Db, expression: RawBuilder<unknown>): ReturnType<typeof raw> {
  const { sql, parameters } = expression.compile(db)
  return raw(format(sql, parameters as string[]))
}
