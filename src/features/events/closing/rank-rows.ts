import { sql } from 'kysely'
import { chunksOf } from '../../../store/mysql/chunks.js'
import type { Shard } from '../../../store/mysql/shard.js'
import type { Db } from '../../../store/mysql/tables.js'
import { type Entry, SCAN_MS } from '../counted-results.js'
import type { FrozenBoard } from '../tables.js'

const ROWS_PER_INSERT = 1000
const ROWS_PER_DELETE = 10_000

/** One attempt to freeze an event's ranks. */
export interface TallyKey {
  readonly event_id: string
  readonly tally: number
}

export interface Ranked extends Entry {
  readonly rank: number
}

/** The entries are in order. */
export async function insertRanks(
  shard: Shard,
  key: TallyKey,
  board: FrozenBoard,
  entries: readonly Entry[],
): Promise<void> {
  const rows = entries.map((entry, index) => ({ ...key, board, place: index + 1, ...entry }))
  for (const chunk of chunksOf(rows, ROWS_PER_INSERT))
    await shard.use((db) => db.insertInto('lasthit_event_ranks').values(chunk).execute(), SCAN_MS)
}

export async function insertScores(shard: Shard, key: TallyKey, entries: readonly Entry[]): Promise<void> {
  if (entries.length === 0) return
  const rows = entries.map((entry) => ({ ...key, ...entry }))
  await shard.use((db) => db.insertInto('lasthit_event_scores').values(rows).execute(), SCAN_MS)
}

/** MySQL sorts the players, so that no node has to hold them all. */
export async function rankScores(shard: Shard, { event_id, tally }: TallyKey): Promise<void> {
  const statement = sql`INSERT INTO lasthit_event_ranks (event_id, tally, board, place, id, total, arrival)
    SELECT event_id, tally, 'players', ROW_NUMBER() OVER (ORDER BY total DESC, arrival, id) AS place, id, total, arrival
    FROM lasthit_event_scores WHERE event_id = ${event_id} AND tally = ${tally} ORDER BY place`
  await shard.use((db) => statement.execute(db), SCAN_MS)
}

/** Deletes what earlier tallies left, and the scores of this one. */
export async function deleteLeftovers(shard: Shard, { event_id, tally }: TallyKey): Promise<void> {
  const before = { lasthit_event_scores: tally + 1, lasthit_event_ranks: tally, lasthit_event_members: tally }
  for (const [table, bound] of Object.entries(before)) {
    const statement = sql`DELETE FROM ${sql.table(table)}
      WHERE event_id = ${event_id} AND tally < ${bound} LIMIT ${ROWS_PER_DELETE}`
    for (let deleted = ROWS_PER_DELETE; deleted === ROWS_PER_DELETE; )
      deleted = Number((await shard.use((db) => statement.execute(db), SCAN_MS)).numAffectedRows)
  }
}

export function selectRanks(
  db: Db,
  key: TallyKey,
  board: FrozenBoard,
  which: { first: number; last: number } | { ids: readonly string[] },
): Promise<Ranked[]> {
  return db
    .selectFrom('lasthit_event_ranks')
    .select(['place as rank', 'id', 'total', 'arrival'])
    .where((eb) => eb.and({ ...key, board }))
    .where((eb) =>
      'ids' in which ? eb('id', 'in', which.ids) : eb.between('place', which.first, which.last),
    )
    .orderBy('place')
    .execute()
}

export async function countRanks(db: Db, key: TallyKey, board: FrozenBoard): Promise<number> {
  const { size } = await db
    .selectFrom('lasthit_event_ranks')
    .select(({ fn }) => fn.max('place').as('size'))
    .where((eb) => eb.and({ ...key, board }))
    .executeTakeFirstOrThrow()
  return size ?? 0
}
