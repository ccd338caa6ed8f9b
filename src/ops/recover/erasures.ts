import { enqueue } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { quoted } from '../audit/report.js'
import { ERASURE_JOBS } from '../erasure/job-kinds.js'
import { markAfresh, markBattles } from '../erasure/mark-battles.js'
import { idsIn } from './pages.js'
import type { Finding, Recovery } from './step.js'

/** A shard that went back to before an erasure was finished has the name again, if only in its copies of outcomes. */
export async function* undoneErasures({ shards, behind }: Recovery): AsyncGenerator<Finding> {
  const found = new Set<string>()
  for (const witness of shards.all) {
    for await (const players of idsIn(witness, 'lasthit_erasures', 'player')) {
      for (const shard of behind) {
        const finished = await readFinished(shard, players)
        for (const player of players.filter((id) => !finished.has(id) && !found.has(id))) {
          found.add(player)
          yield {
            what: `Player ${quoted(player)} is erased again.`,
            repair: () => eraseAgain(shards, player),
          }
        }
      }
    }
  }
}

async function readFinished(shard: Shard, players: readonly string[]): Promise<Set<string>> {
  const rows = await shard.use((db) =>
    db
      .selectFrom('lasthit_erasures')
      .select('player')
      .where('player', 'in', players)
      .where('finished_at', 'is not', null)
      .execute(),
  )
  return new Set(rows.map((row) => row.player))
}

async function eraseAgain(shards: Shards, player: string): Promise<void> {
  for (const shard of shards.all) {
    const cleaned = await shard.use((db) =>
      db.selectFrom('lasthit_erased_battles').select('battle_id').where('player_id', '=', player).execute(),
    )
    await markAfresh(
      shard,
      player,
      cleaned.map((row) => row.battle_id),
    )
    await markBattles(shard, player)
  }
  await shards.of(player).use((db) => enqueue(db, [{ owner: player, kind: ERASURE_JOBS.player, key: '' }]))
}
