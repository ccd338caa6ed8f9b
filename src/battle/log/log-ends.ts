import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Db } from '../../store/mysql/tables.js'

/** How far a node has folded a battle's log. Position 0 is the battle's creation. */
export interface LogEnd {
  readonly battleId: string
  readonly position: number
}

/** Throws unless the shard still has each of these. If it has lost one, the shard is closed. */
export async function checkLogEnds(db: Db, shard: Shard, ends: readonly LogEnd[]): Promise<void> {
  // A dump that is loading may not have come to the segments yet.
  await shard.timeline.checkAgain(db)
  const selects = ends.map(({ battleId, position }) =>
    position === 0
      ? sql`SELECT id FROM lasthit_battles WHERE id = ${battleId}`
      : sql`SELECT battle_id AS id FROM lasthit_segments WHERE battle_id = ${battleId} AND position = ${position}`,
  )
  const { rows } = await sql<{ id: string }>`${sql.join(selects, sql` UNION ALL `)}`.execute(db)
  if (rows.length === ends.length) return
  const found = new Set(rows.map(({ id }) => id))
  const { battleId, position } = ends.find((end) => !found.has(end.battleId)) ?? (ends[0] as LogEnd)
  const battle = `battle ${JSON.stringify(battleId)}`
  const ended = await db
    .selectFrom('lasthit_outcomes')
    .select('battle_id')
    .where('battle_id', '=', battleId)
    .executeTakeFirst()
  // A node that was frozen for days finds the log pruned.
  if (ended) throw new LasthitError('unavailable', `The log of ${battle} is gone.`)
  await shard.timeline.close(
    db,
    position === 0 ? `it lacks ${battle}` : `${battle} lacks segment ${position}`,
  )
}
