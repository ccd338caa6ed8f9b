// Every shard has the state, so that creating a battle needs no shard but the battle's own.
import { sql } from 'kysely'
import type { Definition } from '../engine/definition.js'
import type { Shard } from '../store/mysql/shard.js'
import { type Db, NOW_MS, type Tables } from '../store/mysql/tables.js'

declare module '../store/mysql/tables.js' {
  interface Tables {
    /** Always one row, so that there is one to lock. */
    lasthit_maintenance: {
      id: number
      /** Null outside maintenance. */
      since: number | null
      /** Battles that are scheduled for this time or later are left alone. Null covers all. */
      starts_before: number | null
      message: string | null
    }
  }
}

export type MaintenanceRow = Omit<Tables['lasthit_maintenance'], 'id'>
const COLUMNS = ['since', 'starts_before', 'message'] as const

export function readMaintenance(db: Db): Promise<MaintenanceRow> {
  return db.selectFrom('lasthit_maintenance').select(COLUMNS).executeTakeFirstOrThrow()
}

/** It waits for the battles that are being created, so a listing after it has all that were made without it. */
export async function writeMaintenance(db: Db, row: MaintenanceRow): Promise<void> {
  await db.updateTable('lasthit_maintenance').set(row).execute()
}

/** Whether two shards treat a new battle alike. */
export function isSameMaintenance(a: MaintenanceRow, b: MaintenanceRow): boolean {
  const bothOnOrOff = (a.since === null) === (b.since === null)
  return bothOnOrOff && a.starts_before === b.starts_before && a.message === b.message
}

export async function isInMaintenance(shard: Shard, startsAt: number): Promise<boolean> {
  return covers(await shard.use(readMaintenance), startsAt)
}

/** The time, and the maintenance that a battle is born into. Call it in the transaction that inserts the battle. */
export async function lockBeginning(
  db: Db,
  startsAt: number | null,
): Promise<Pick<Definition, 'createdAt' | 'maintenance'>> {
  const { now, ...row } = await db
    .selectFrom('lasthit_maintenance')
    .select([...COLUMNS, NOW_MS.as('now')])
    // MariaDB lacks FOR SHARE.
    .modifyEnd(sql`LOCK IN SHARE MODE`)
    .executeTakeFirstOrThrow()
  return { createdAt: now, ...(covers(row, startsAt) && { maintenance: { message: row.message } }) }
}

/** A battle that is not scheduled is covered however long the maintenance lasts. */
function covers({ since, starts_before }: MaintenanceRow, startsAt: number | null): boolean {
  return since !== null && (starts_before === null || startsAt === null || startsAt < starts_before)
}
