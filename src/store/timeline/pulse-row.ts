import { hash } from 'node:crypto'
import { type RawBuilder, sql, type UpdateQueryBuilder, type UpdateResult } from 'kysely'
import { isMissingTable } from '../mysql/errors.js'
import { run } from '../mysql/plain-sql.js'
import type { Db, Tables } from '../mysql/tables.js'

declare module '../mysql/tables.js' {
  interface Tables {
    /**
     * One row, which every node writes every second. `mysqldump` replaces tables in the order of their names, so
     * this one shows a restore before any other has gone back.
     */
    lasthit_0_pulse: {
      id: number
      /** When a node last reached both stores. */
      pulse_at: number
      /** When the shard's latest outage ended. */
      outage_end: number
      /** 1 while logs can't grow. It has every node look for itself before it writes `pulse_at`. */
      out_of_space: number
      /** Random. A new one has nodes leave behind what Redis holds for this shard. */
      name: string
      /** Only ever counts up. */
      beat: number
      /** The namespace in which the latest beat was made; the one before it, and the beat that it had reached. */
      namespace: string
      former_namespace: string
      former_beat: number
      /** JSON: the highest beat of each shard that has been carried here. */
      seen: string
      /** How it was found to have lost commits. It is closed until `recover` clears this. */
      behind: string | null
      recovered_at: number
      /** Counts the announcements of erasures. */
      erasures: number
    }
    /** One row, which every beat writes too. It sorts last, so until a dump has loaded it is ahead of `beat`. */
    lasthit_z_pulse: { slot: number; earlier_beat: number }
  }
}

export type Pulse = Tables['lasthit_0_pulse']

type PulseTable = 'lasthit_0_pulse' | 'lasthit_z_pulse'
export type BeatUpdate = UpdateQueryBuilder<Tables, PulseTable, PulseTable, UpdateResult>

export function beatUpdate(db: Db): BeatUpdate {
  return db.updateTable<PulseTable[]>(['lasthit_0_pulse', 'lasthit_z_pulse'])
}

/** False while a dump is loading, and after a load that stopped halfway. */
export async function isWhole(db: Db): Promise<boolean> {
  const { rows } = await run(db, 'select 1 from lasthit_0_pulse, lasthit_z_pulse where earlier_beat <= beat')
  return rows.length > 0
}

/** Undefined in the middle of a restore. */
export async function readPulse(db: Db): Promise<Pulse | undefined> {
  try {
    return (await run<Pulse>(db, 'select * from `lasthit_0_pulse`')).rows[0]
  } catch (error) {
    if (isMissingTable(error)) return undefined
    throw error
  }
}

/**
 * Where a database is: all that a copy of it can't take along. A copy of the disk in another cluster may have
 * the same host name and paths, so this includes when the server started, which is the top of `UUID_SHORT`.
 */
export async function readPlace(db: Db): Promise<string> {
  const { rows } = await sql`SELECT DATABASE() AS db, @@hostname AS host, @@port AS port, @@datadir AS folder,
    CAST(UUID_SHORT() >> 24 AS CHAR) AS started`.execute(db)
  return JSON.stringify(rows)
}

export function namespaceOf({ name }: Pulse, place: string): string {
  return hash('sha256', name + place).slice(0, 16)
}

/** How the row shows that commits are lost, given a beat that was known before it was read; null if it does not. */
export function lossIn({ behind, beat }: Pulse, known: number): string | null {
  return behind ?? (beat < known ? `its counter is at ${beat}, and had reached ${known}` : null)
}

/** Closes the shard to every node, unless it has been recovered since `name` was read. */
export async function markBehind(db: Db, name: string, why: string): Promise<void> {
  await db
    .updateTable('lasthit_0_pulse')
    .set({ behind: why })
    .where('name', '=', name)
    .where('behind', 'is', null)
    .execute()
}

/** The column `seen`, with each of its numbers raised to the one given. */
export function seenRaisedTo(beats: readonly number[]): RawBuilder<string> {
  if (beats.length === 0) return sql<string>`seen`
  const raised = beats.map(
    (beat, index) =>
      sql`GREATEST(${beat}, COALESCE(CAST(JSON_EXTRACT(seen, ${`$[${index}]`}) AS SIGNED), 0))`,
  )
  return sql<string>`JSON_ARRAY(${sql.join(raised)})`
}
