import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { MIGRATION_TABLE } from '../../store/migrations/index.js'
import type { Shard } from '../../store/mysql/shard.js'

/** For each table that moves, the column with the ID that decides a row's shard. */
export type Owners = Readonly<Record<string, string>>

const OWNER_COLUMNS = ['player_id', 'guild_id', 'battle_id', 'event_id', 'owner_id']

/** Their rows belong to the shard itself, and stay on it. */
const LOCAL_TABLES = [
  MIGRATION_TABLE,
  `${MIGRATION_TABLE}_lock`,
  'lasthit_shard',
  'lasthit_0_pulse',
  'lasthit_barrier',
  'lasthit_catalog',
  'lasthit_erasures',
  'lasthit_corrections',
  'lasthit_gift_parts',
  'lasthit_gift_runs',
  'lasthit_losses',
  'lasthit_maintenance',
  'lasthit_nodes',
  'lasthit_outages',
  'lasthit_outcome_copies',
  'lasthit_ranked',
  'lasthit_reshard',
  'lasthit_staff_keys',
  'lasthit_staff_log',
  'lasthit_xa_decisions',
  'lasthit_z_pulse',
]

/**
 * Sorts a shard's tables into those that move and the studio's that stay. One of ours moves by the first column
 * of its primary key, or is declared local: leaving an unknown one behind could lose its rows.
 */
export async function sortTables(
  shard: Shard,
  playerTables: Owners,
): Promise<{ owners: Owners; staying: string[] }> {
  const { rows } = await shard.use((db) =>
    sql<{ name: string; lead_column: string | null }>`
      SELECT TABLE_NAME AS name, (
        SELECT COLUMN_NAME FROM information_schema.STATISTICS s WHERE s.TABLE_SCHEMA = DATABASE()
          AND s.TABLE_NAME = t.TABLE_NAME AND INDEX_NAME = 'PRIMARY' AND SEQ_IN_INDEX = 1 LIMIT 1) AS lead_column
      FROM information_schema.TABLES t WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE != 'VIEW'
      ORDER BY name`.execute(db),
  )
  const owners: Record<string, string> = {}
  const staying: string[] = []
  for (const { name, lead_column } of rows) {
    if (!name.startsWith('lasthit_')) staying.push(name)
    else if (lead_column && (OWNER_COLUMNS.includes(lead_column) || name === 'lasthit_battles'))
      owners[name] = lead_column
    else if (!LOCAL_TABLES.includes(name) && !Object.hasOwn(playerTables, name))
      throw new LasthitError(
        'bad_table',
        `${shard.name} has the table ${name}, which this version can't place.`,
      )
  }
  for (const name of Object.keys(playerTables)) {
    if (Object.hasOwn(owners, name) || LOCAL_TABLES.includes(name))
      throw new LasthitError('bad_table', `${name} is Lasthit's own table. Name only yours.`)
  }
  return {
    owners: { ...owners, ...playerTables },
    staying: staying.filter((name) => !Object.hasOwn(playerTables, name)),
  }
}
