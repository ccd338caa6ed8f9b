import { sql } from 'kysely'
import { hasJob } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { ERASURE_JOBS } from '../erasure/job-kinds.js'
import { idsIn } from '../recover/pages.js'
import { type AuditReport, quoted, SCAN_TIMEOUT_MS } from './report.js'

const hasRows = (table: string) =>
  sql`EXISTS (SELECT 1 FROM ${sql.table(table)} AS t WHERE t.battle_id = e.battle_id)`

const UNCLEAN = sql<{ battle: string; player: string }>`
  SELECT battle_id AS battle, player_id AS player FROM lasthit_erased_battles AS e
  WHERE IF(stage = 'done',
    ${hasRows('lasthit_segments')} OR ${hasRows('lasthit_checkpoints')},
    NOT ${hasJob('battle_id', [ERASURE_JOBS.battle])})`

/** Checks that each battle of an erased player is clean or will be, and that every shard turns their tickets' names away. */
export async function auditErasures(shards: Shards, shard: Shard, { breaches }: AuditReport): Promise<void> {
  const { rows } = await shard.use((db) => UNCLEAN.execute(db), SCAN_TIMEOUT_MS)
  for (const { battle, player } of rows)
    breaches.push(
      `battle ${quoted(battle)} still stores erased player ${quoted(player)}, and no job will clean it`,
    )
  for await (const players of idsIn(shard, 'lasthit_erasures', 'player')) {
    const own = players.filter((player) => shards.of(player) === shard)
    const finished = await listed(shard, own, 'finished')
    for (const other of shards.all) {
      const known = new Set(await listed(other, finished, 'any'))
      for (const player of finished.filter((id) => !known.has(id)))
        breaches.push(`player ${quoted(player)} is erased, and shard ${other.index} does not know it`)
    }
  }
}

async function listed(
  shard: Shard,
  players: readonly string[],
  which: 'finished' | 'any',
): Promise<string[]> {
  if (players.length === 0) return []
  const rows = await shard.use((db) =>
    db
      .selectFrom('lasthit_erasures')
      .select('player')
      .where('player', 'in', players)
      .$if(which === 'finished', (query) => query.where('finished_at', 'is not', null))
      .execute(),
  )
  return rows.map((row) => row.player)
}
