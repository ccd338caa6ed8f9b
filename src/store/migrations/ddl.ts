import { type Kysely, sql } from 'kysely'

/** Each table is its name and its definition. */
export async function createTables(db: Kysely<unknown>, tables: readonly string[]): Promise<void> {
  for (const table of tables) await sql.raw(`CREATE TABLE IF NOT EXISTS ${table} ENGINE=InnoDB`).execute(db)
}

/** MySQL has no IF EXISTS for columns and keys, so a migration that may run again asks first. */
export async function hasColumn<Tables>(db: Kysely<Tables>, table: string, column: string): Promise<boolean> {
  const { rows } = await sql`SELECT 1 FROM information_schema.COLUMNS
    WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ${table} AND COLUMN_NAME = ${column}`.execute(db)
  return rows.length > 0
}

export async function hasKey(db: Kysely<unknown>, table: string, key: string): Promise<boolean> {
  const { rows } = await sql`SELECT 1 FROM information_schema.STATISTICS
    WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ${table} AND INDEX_NAME = ${key}`.execute(db)
  return rows.length > 0
}
