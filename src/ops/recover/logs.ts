import { sql } from 'kysely'
import { updateListings } from '../../battle/finding/listing-rows.js'
import { JOBS, needsOf } from '../../battle/job-kinds.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import { quoted, SCAN_TIMEOUT_MS } from '../audit/report.js'
import type { Finding, Recovery } from './step.js'

interface Holed {
  readonly id: string
  readonly rules: string
  readonly version: number
  readonly ended: number
}

/** The second half finds a lost end: a node can save a checkpoint or its progress just as a dump begins to load. */
const HOLED = sql<Holed>`
  SELECT b.id, b.rules, b.version, o.battle_id IS NOT NULL AS ended
  FROM (SELECT battle_id FROM lasthit_segments GROUP BY battle_id HAVING COUNT(*) != MAX(position)) AS holed
  JOIN lasthit_battles AS b ON b.id = holed.battle_id
  LEFT JOIN lasthit_outcomes AS o ON o.battle_id = b.id
  WHERE o.battle_id IS NULL OR o.pruned = 0
  UNION
  SELECT b.id, b.rules, b.version, 0
  FROM lasthit_battles AS b LEFT JOIN lasthit_checkpoints AS c ON c.battle_id = b.id
  WHERE NOT EXISTS (SELECT 1 FROM lasthit_outcomes WHERE battle_id = b.id)
    AND GREATEST(b.position, COALESCE(c.position, 0))
      > (SELECT COALESCE(MAX(position), 0) FROM lasthit_segments WHERE battle_id = b.id)`

/** Nothing can be folded past a hole. An open battle goes on from before it, and an ended one keeps its outcome alone. */
export async function* holedLogs({ shards }: Recovery): AsyncGenerator<Finding> {
  for (const shard of shards.all) {
    const { rows } = await shard.use((db) => HOLED.execute(db), SCAN_TIMEOUT_MS)
    for (const battle of rows) {
      const { id, ended } = battle
      const last = await lastBeforeHole(shard, id)
      const then = ended
        ? 'Its outcome stands, without a replay.'
        : 'It goes on from there; later actions are lost.'
      yield {
        what: `The log of battle ${quoted(id)} has a hole after segment ${last}. ${then}`,
        loss: { kind: 'log', battle: id },
        behind: ended ? undefined : shard,
        repair: () => (ended ? retire(shard, id) : cutAfter(shard, battle, last)),
      }
    }
  }
}

async function lastBeforeHole(shard: Shard, id: string): Promise<number> {
  const { rows } = await shard.use(
    (db) =>
      sql<{ unbroken: number }>`SELECT COUNT(*) AS unbroken FROM (
        SELECT position, ROW_NUMBER() OVER (ORDER BY position) AS nth FROM lasthit_segments WHERE battle_id = ${id}
      ) AS segments WHERE position = nth`.execute(db),
    SCAN_TIMEOUT_MS,
  )
  return rows[0]?.unbroken ?? 0
}

async function retire(shard: Shard, id: string): Promise<void> {
  await shard.use((db) =>
    db.updateTable('lasthit_outcomes').set({ pruned: 1 }).where('battle_id', '=', id).execute(),
  )
}

function cutAfter(shard: Shard, battle: Holed, last: number): Promise<void> {
  const { id } = battle
  return shard.transaction(async (db) => {
    for (const table of ['lasthit_segments', 'lasthit_checkpoints'] as const)
      await db.deleteFrom(table).where('battle_id', '=', id).where('position', '>', last).execute()
    await db.updateTable('lasthit_battles').set({ position: 0 }).where('id', '=', id).execute()
    await updateListings(db, id)
    // It brings a node, which saves the battle's progress anew.
    await enqueue(db, [{ owner: id, kind: JOBS.takeover, key: 'recover', needs: needsOf(battle) }])
  }, SCAN_TIMEOUT_MS)
}
