import { sql } from 'kysely'
import type { RowDataPacket } from 'mysql2'
import { LasthitError } from '../../protocol/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import { quoteName, withRaw } from './raw.js'

const OWNER_TYPES = /^(varbinary|(var)?char|(tiny|medium|long)?text|(tiny|small|medium|big)?int)$/
const BYTE_TYPES = /binary|blob|^bit$|vector|geom|point|linestring|polygon/

interface Column {
  readonly name: string
  readonly type: string
  readonly charset: string | null
  readonly computed: number
}

/** The SQL that carries one table's rows across unchanged. */
export interface Shape {
  readonly name: string
  /** The owner's column, for its index. */
  readonly ownerColumn: string
  /** The owner's ID in UTF-8, compared byte for byte whatever the column's collation. */
  readonly owner: string
  readonly columns: readonly { readonly name: string; readonly read: string; readonly write: string }[]
}

async function readColumns(shard: Shard, table: string): Promise<Column[]> {
  const { rows } = await shard.use((db) =>
    sql<Column>`SELECT COLUMN_NAME AS name, DATA_TYPE AS type, CHARACTER_SET_NAME AS \`charset\`,
        COALESCE(GENERATION_EXPRESSION, '') != '' AS computed
      FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ${table}
      ORDER BY name`.execute(db),
  )
  return rows
}

async function hasTriggers(shard: Shard, table: string): Promise<boolean> {
  const { rows } = await shard.use((db) =>
    sql`SELECT 1 FROM information_schema.TRIGGERS
      WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE = ${table}`.execute(db),
  )
  return rows.length > 0
}

/** Checks that a table can be moved, and is alike on all the shards. A shard in `added` may lack it. */
export async function readShape(
  name: string,
  ownerName: string,
  old: readonly Shard[],
  added: readonly Shard[],
): Promise<Shape> {
  const fail = (why: string): never => {
    throw new LasthitError('bad_table', `The table ${name} ${why}`)
  }
  let columns: Column[] | undefined
  for (const shard of [...old, ...added]) {
    // Its migrations make our tables there, and may have been cut short.
    if (added.includes(shard) && name.startsWith('lasthit_')) continue
    const found = await readColumns(shard, name)
    if (found.length === 0 && added.includes(shard)) continue
    if (found.length === 0) fail(`is not on ${shard.name}.`)
    columns ??= found
    if (JSON.stringify(found) !== JSON.stringify(columns))
      fail(`has other columns on ${shard.name} than on shard 0.`)
    if (await hasTriggers(shard, name))
      fail(`has a trigger on ${shard.name}, which would fire for every row moved. Drop it for the move.`)
  }
  const owner = columns?.find((column) => column.name.toLowerCase() === ownerName.toLowerCase())
  if (!columns || !owner) return fail(`has no column ${ownerName}.`)
  if (!OWNER_TYPES.test(owner.type))
    fail(`has its IDs as ${owner.type}. They must be text, VARBINARY or integers.`)
  const ownerColumn = quoteName(owner.name)
  return {
    name,
    ownerColumn,
    owner: owner.type === 'varbinary' ? ownerColumn : `CAST(CONVERT(${ownerColumn} USING utf8mb4) AS BINARY)`,
    columns: columns.filter((column) => !column.computed).map(carry),
  }
}

function carry({ name: bareName, type, charset }: Column): Shape['columns'][number] {
  const name = quoteName(bareName)
  // In its own character set, since some don't survive a trip through Unicode.
  if (charset)
    return { name, read: `CAST(${name} AS BINARY)`, write: `CONVERT(CAST(? AS BINARY) USING ${charset})` }
  if (BYTE_TYPES.test(type)) return { name, read: name, write: 'CAST(? AS BINARY)' }
  // A FLOAT is printed with six digits, and a DOUBLE with all that it has.
  const read = type === 'float' ? `${name} + 0e0` : name
  return { name, read, write: 'CONVERT(CAST(? AS BINARY) USING utf8mb4)' }
}

/** Creates the table on `target` as it is on `source`, unless the studio has. */
export async function createLike(name: string, source: Shard, target: Shard): Promise<void> {
  const [[row]] = await withRaw(source, (raw) =>
    raw.query<RowDataPacket[]>(`SHOW CREATE TABLE ${quoteName(name)}`),
  )
  const definition = String(row?.['Create Table']).replace('CREATE TABLE', '$& IF NOT EXISTS')
  await withRaw(target, (raw) => raw.query(definition))
}

export async function hasRows(shard: Shard, table: string): Promise<boolean> {
  if ((await readColumns(shard, table)).length === 0) return false
  const [rows] = await withRaw(shard, (raw) =>
    raw.query<RowDataPacket[]>(`SELECT 1 FROM ${quoteName(table)} LIMIT 1`),
  )
  return rows.length > 0
}
