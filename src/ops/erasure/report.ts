import { sql } from 'kysely'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Tables } from '../../store/mysql/tables.js'
import { battlesOf } from './mark-battles.js'
import { type Erasure, MAX_WAITING_FOR } from './report-schema.js'

interface Covered {
  readonly battle: string
  readonly status: Tables['lasthit_battles']['status']
  readonly pruned: number | null
  readonly stage: Tables['lasthit_erased_battles']['stage'] | null
}

/** What erasing a player would do, or how far it has come. */
export async function reportErasure(shards: Shards, player: string): Promise<Erasure> {
  const record = await shards
    .of(player)
    .use((db) =>
      db.selectFrom('lasthit_erasures').selectAll().where('player', '=', player).executeTakeFirst(),
    )
  const battles = (await Promise.all(shards.all.map((shard) => readCovered(shard, player)))).flat()
  const battlesLeft = battles.filter(({ stage }) => stage !== 'done').length
  const erasedAt = battlesLeft === 0 ? isoOf(record?.finished_at) : null
  return {
    player,
    status: erasedAt ? 'erased' : record ? 'hidden' : 'none',
    requestedAt: isoOf(record?.requested_at),
    erasedAt,
    battles: battles.length,
    battlesLeft,
    replays: battles.filter(({ pruned }) => !pruned).length,
    waitingFor: battles
      .flatMap(({ battle, status }) => (status === 'ended' ? [] : [{ battle, status }]))
      .slice(0, MAX_WAITING_FOR),
  }
}

async function readCovered(shard: Shard, player: string): Promise<Covered[]> {
  const { rows } = await shard.use((db) =>
    sql<Covered>`SELECT b.id AS battle, b.status, o.pruned, e.stage
      FROM (${battlesOf(player)} UNION SELECT battle_id FROM lasthit_erased_battles WHERE player_id = ${player}) AS covered
      STRAIGHT_JOIN lasthit_battles AS b ON b.id = covered.id
      LEFT JOIN lasthit_outcomes AS o ON o.battle_id = b.id
      LEFT JOIN lasthit_erased_battles AS e ON e.battle_id = b.id AND e.player_id = ${player}
      ORDER BY b.id`.execute(db),
  )
  return rows
}

function isoOf(epochMs: number | null | undefined): string | null {
  return epochMs ? new Date(epochMs).toISOString() : null
}
