import { type Migration, sql } from 'kysely'
import { createTables } from './ddl.js'

const TABLE = `lasthit_jobs (
  owner_id VARBINARY(128) NOT NULL,
  kind VARBINARY(32) NOT NULL,
  job_key VARBINARY(255) NOT NULL,
  needs VARBINARY(160) NOT NULL,
  due_at BIGINT NOT NULL,
  run_at BIGINT NOT NULL,
  claim VARBINARY(36),
  attempts INT NOT NULL DEFAULT 0,
  last_error VARBINARY(2000),
  failed_at BIGINT,
  PRIMARY KEY (owner_id, kind, job_key),
  KEY to_run (kind, needs, run_at),
  KEY by_age (kind, due_at)
)`

const RULES = `CONCAT(rules, ' ', version)`
const DUE = `COALESCE(due_at, ${Number.MAX_SAFE_INTEGER})`
const OPEN = `FROM lasthit_battles AS b WHERE status IN ('open', 'closing')`

/** The work that 0.1.0 kept in columns and a table of its own, each as an owner, kind, key, needs and due time. */
const PENDING = [
  `id AS owner, 'timer' AS what, '' AS k, ${RULES} AS needed, ${DUE} AS due ${OPEN}`,
  `id AS owner, 'deadline' AS what, '' AS k, ${RULES} AS needed, ${DUE} AS due ${OPEN}`,
  `id AS owner, 'takeover' AS what, '' AS k, ${RULES} AS needed, sweep_at AS due ${OPEN}
    AND EXISTS (SELECT 1 FROM lasthit_segments AS s WHERE s.battle_id = b.id AND s.position = b.position + 1)`,
  `id AS owner, 'unpark' AS what, '' AS k, ${RULES} AS needed, due_at AS due
    FROM lasthit_battles WHERE status = 'parked'`,
  `id AS owner, 'pay' AS what, '' AS k, '' AS needed, due_at AS due
    FROM lasthit_battles WHERE status = 'ended' AND sweep_at IS NOT NULL`,
  `battle_id AS owner, 'webhook' AS what, '' AS k, '' AS needed, closed_at AS due
    FROM lasthit_outcomes WHERE notify_at IS NOT NULL`,
  `battle_id AS owner, 'compact' AS what, '' AS k, '' AS needed, closed_at AS due
    FROM lasthit_outcomes WHERE pruned = 0 AND compacted = 0`,
  `battle_id AS owner, 'prune' AS what, '' AS k, '' AS needed, closed_at AS due
    FROM lasthit_outcomes WHERE pruned < 2`,
  `u.player_id AS owner, CONCAT('rank-', board) AS what, u.battle_id AS k, '' AS needed, paid_at AS due
    FROM lasthit_unranked AS u JOIN lasthit_results AS r ON r.player_id = u.player_id AND r.battle_id = u.battle_id`,
]

export const jobs: Migration = {
  async up(db) {
    await createTables(db, [TABLE])
    for (const pending of PENDING) {
      await sql`INSERT INTO lasthit_jobs (owner_id, kind, job_key, needs, due_at, run_at)
        SELECT owner, what, k, needed, due, due FROM (SELECT ${sql.raw(pending)}) AS pending
        ON DUPLICATE KEY UPDATE attempts = 0`.execute(db)
    }
  },
}
