import { sql } from 'kysely'
import type { Shard } from '../../store/mysql/shard.js'
import type { Tables } from '../../store/mysql/tables.js'
import { SCAN_TIMEOUT_MS } from '../audit/report.js'

const PAGE = 200

/** The different values of the column that a table's primary key begins with, a page at a time. */
export async function* idsIn(shard: Shard, table: keyof Tables, column: string): AsyncGenerator<string[]> {
  const id = sql.id(column)
  for (let after: string | undefined = ''; after !== undefined; ) {
    const query = sql<{ id: string }>`SELECT DISTINCT ${id} AS id FROM ${sql.id(table)}
      WHERE ${id} > ${after} ORDER BY ${id} LIMIT ${PAGE}`
    const { rows } = await shard.use((db) => query.execute(db), SCAN_TIMEOUT_MS)
    const ids: string[] = rows.map((row) => row.id)
    if (ids.length > 0) yield ids
    after = ids[PAGE - 1]
  }
}
