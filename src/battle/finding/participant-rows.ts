import { sql } from 'kysely'
import type { Definition } from '../../engine/definition.js'
import type { Player } from '../../rules/rules.js'
import { chunksOf } from '../../store/mysql/chunks.js'
import type { Db } from '../../store/mysql/tables.js'

const PLAYERS_PER_STATEMENT = 250

export type Participant = Pick<Player, 'id'> & Partial<Pick<Player, 'kicked'>>

/** Those who belong to a battle whether or not they come. */
export function invitedTo({ host, teams }: Pick<Definition, 'host' | 'teams'>): string[] {
  return [...(host === null ? [] : [host]), ...teams.flatMap((team) => team.players)]
}

/** Safe to repeat, in any order. It locks the battle's row, so an ending can't slip between the read and the write. */
export async function addParticipants(
  db: Db,
  battle: string,
  players: readonly Participant[],
): Promise<void> {
  for (const chunk of chunksOf(players, PLAYERS_PER_STATEMENT)) {
    const rows = chunk.map(({ id, kicked }) => sql`SELECT ${id} AS id, ${kicked ? 1 : 0} AS kicked`)
    await sql`INSERT INTO lasthit_participants (battle_id, player_id, created_at, is_past)
      SELECT b.id, p.id, b.created_at, b.status = 'ended' OR p.kicked
      FROM lasthit_battles AS b STRAIGHT_JOIN (${sql.join(rows, sql` UNION ALL `)}) AS p
      WHERE b.id = ${battle} FOR UPDATE
      ON DUPLICATE KEY UPDATE is_past = GREATEST(is_past, VALUES(is_past))`.execute(db)
  }
}

/** Call it in the transaction that marks the battle as ended. `awarded` may name players whose joins were not saved. */
export async function endParticipation(db: Db, battle: string, awarded: readonly string[]): Promise<void> {
  await db.updateTable('lasthit_participants').set({ is_past: 1 }).where('battle_id', '=', battle).execute()
  await addParticipants(
    db,
    battle,
    awarded.map((id) => ({ id })),
  )
}
