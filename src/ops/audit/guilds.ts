import { sql } from 'kysely'
import { MAX_MEMBERS } from '../../features/guilds/membership.js'
import { isConflict } from '../../store/mysql/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

const PAGE = 1000
export const MEMBERS = 'lasthit_guild_members'
export const POINTERS = 'lasthit_guild_pointers'

export interface Seat {
  readonly guild_id: string
  readonly player_id: string
}

const BAD_GUILDS = sql<{ guild_id: string; members: number; present: number }>`
  SELECT m.guild_id, COUNT(*) AS members, COUNT(g.guild_id) AS present
  FROM lasthit_guild_members m LEFT JOIN lasthit_guilds g ON g.guild_id = m.guild_id
  GROUP BY m.guild_id HAVING members > ${MAX_MEMBERS} OR present = 0`

/** Every member list agrees with the players' pointers, which also proves one guild for each player. */
export async function auditGuilds(shards: Shards, report: AuditReport): Promise<void> {
  for (const shard of shards.all) {
    const { rows } = await shard.use((db) => BAD_GUILDS.execute(db), SCAN_TIMEOUT_MS)
    for (const { guild_id, members, present } of rows) {
      const fault = present === 0 ? 'but does not exist' : `and the most is ${MAX_MEMBERS}`
      report.breaches.push(`guild ${quoted(guild_id)} has ${members} members, ${fault}`)
    }
    for (const table of [MEMBERS, POINTERS] as const) {
      const misplaced = (id: string): void => {
        report.breaches.push(`${table} on shard ${shard.index} has ${quoted(id)}, which it does not own`)
      }
      for await (const seat of unmatchedSeats(shards, shard, table, misplaced))
        await lookAgain(shards, seat, report)
    }
  }
}

/** The rows of one of the two tables whose other half was missing a moment later. */
export async function* unmatchedSeats(
  shards: Shards,
  shard: Shard,
  table: typeof MEMBERS | typeof POINTERS,
  onMisplaced?: (id: string) => void,
): AsyncGenerator<Seat> {
  const [own, other, otherTable] =
    table === MEMBERS
      ? (['guild_id', 'player_id', POINTERS] as const)
      : (['player_id', 'guild_id', MEMBERS] as const)
  const keyOf = (seat: Seat): string => JSON.stringify([seat.guild_id, seat.player_id])
  for (let last: Seat | undefined = { guild_id: '', player_id: '' }; last; ) {
    const after: Seat = last
    const { rows: page } = await shard.use((db) =>
      sql<Seat>`SELECT guild_id, player_id FROM ${sql.id(table)} WHERE guild_id IS NOT NULL
        AND (${sql.id(own)} > ${after[own]}
          ${table === MEMBERS ? sql`OR guild_id = ${after.guild_id} AND player_id > ${after.player_id}` : sql``})
        ORDER BY ${sql.id(own)}, player_id LIMIT ${PAGE}`.execute(db),
    )
    for (const seat of page.filter((row) => shards.of(row[own]) !== shard)) onMisplaced?.(seat[own])
    for (const [there, seats] of shards.group(page, (seat) => seat[other])) {
      const { rows } = await there.use((db) =>
        sql<Seat>`SELECT guild_id, player_id FROM ${sql.id(otherTable)} WHERE (guild_id, player_id) IN
          (${sql.join(seats.map((seat) => sql`(${seat.guild_id}, ${seat.player_id})`))})`.execute(db),
      )
      const matched = new Set(rows.map(keyOf))
      yield* seats.filter((seat) => !matched.has(keyOf(seat)))
    }
    last = page[PAGE - 1]
  }
}

/** The two rows were read at different moments. With the pointer locked, no change can come between them. */
async function lookAgain(shards: Shards, { guild_id, player_id }: Seat, report: AuditReport): Promise<void> {
  const [guild, player] = [`guild ${quoted(guild_id)}`, `player ${quoted(player_id)}`]
  await shards.of(player_id).transaction(async (db) => {
    try {
      // A shared lock, which a read-only server allows.
      const { rows } = await sql<{ guild_id: string | null }>`SELECT guild_id FROM ${sql.id(POINTERS)}
        WHERE player_id = ${player_id} LOCK IN SHARE MODE`.execute(db)
      const pointer = rows[0]?.guild_id ?? null
      const listed = await isListed(shards, { guild_id, player_id })
      const home = pointer === null ? 'no guild' : `guild ${quoted(pointer)}`
      if (listed && pointer !== guild_id)
        report.breaches.push(`${guild} lists ${player}, whose row names ${home}`)
      if (!listed && pointer === guild_id)
        report.breaches.push(`${player} points to ${guild}, which does not list them`)
    } catch (error) {
      if (!isConflict(error)) throw error
      report.notes.push(`${player} has a change of guild that waits for a node to finish it`)
    }
  })
}

export async function isListed(shards: Shards, { guild_id, player_id }: Seat): Promise<boolean> {
  const seats = await shards.of(guild_id).use((db) =>
    db
      .selectFrom(MEMBERS)
      .selectAll()
      .where((eb) => eb.and({ guild_id, player_id }))
      .execute(),
  )
  return seats.length > 0
}
