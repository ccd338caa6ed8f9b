import { createConnection } from 'mysql2/promise'

const TABLES = [
  'battles',
  'segments',
  'outcomes',
  'ledger',
  'balances',
  'results',
  'guild_members',
  'guild_pointers',
  'player_totals',
  'guild_totals',
] as const

// biome-ignore lint/suspicious/noExplicitAny: rows are whatever the shards hold
export type Row = Record<string, any>
export type Stored = Record<(typeof TABLES)[number] | 'prepared', Row[]>

/** Every row of every shard, each with its `shard`, and with bytes as text. */
export async function readShards(urls: readonly string[]): Promise<Stored> {
  const queries = [
    ...TABLES.map((table) => [table, `SELECT * FROM lasthit_${table}`]),
    ['prepared', 'XA RECOVER'],
  ]
  const stored = Object.fromEntries(queries.map(([table]) => [table, []])) as Stored
  for (const [shard, url] of urls.entries()) {
    const connection = await createConnection(url)
    await connection.query('START TRANSACTION WITH CONSISTENT SNAPSHOT')
    for (const [table, query] of queries) {
      const [rows] = await connection.query(query)
      for (const row of rows as Row[]) {
        for (const column in row) if (Buffer.isBuffer(row[column])) row[column] = row[column].toString()
        stored[table].push({ ...row, shard })
      }
    }
    await connection.end()
  }
  return stored
}

/** The rows of everything else, and those of a cast whose players, guilds and battles have IDs of their own. */
export function splitOff(stored: Stored, ids: RegExp): [Stored, Stored] {
  const isTheirs = (row: Row) => ids.test(row.player_id ?? row.guild_id ?? row.battle_id ?? row.id)
  const part = (wanted: boolean) =>
    Object.fromEntries(
      Object.entries(stored).map(([table, rows]) => [table, rows.filter((row) => isTheirs(row) === wanted)]),
    ) as Stored
  return [part(false), part(true)]
}

/** Returns a look-up of the rows by a column. */
export function indexBy(rows: readonly Row[], column: string) {
  const groups = new Map<string, Row[]>()
  for (const row of rows) groups.get(row[column])?.push(row) ?? groups.set(row[column], [row])
  return (key: string) => groups.get(key) ?? []
}
