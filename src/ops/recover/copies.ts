import { sql } from 'kysely'
import { readBattle } from '../../battle/battle-rows.js'
import { copyOutcome, keeperOf } from '../../battle/closing/outcome-copies.js'
import { JOBS } from '../../battle/job-kinds.js'
import { hasJob } from '../../store/jobs/job-rows.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { idsIn } from './pages.js'
import type { Finding, Recovery } from './step.js'

/** A shard also loses the copies that it kept for another, which would need them if it were restored next. */
export async function* lostCopies({ shards, keepCopiesMs }: Recovery): AsyncGenerator<Finding> {
  if (shards.all.length === 1) return
  for (const home of shards.all) {
    const keeper = keeperOf(shards, home)
    for await (const ids of idsIn(home, 'lasthit_outcomes', 'battle_id')) {
      const due = await home.use((db) =>
        db
          .selectFrom('lasthit_outcomes')
          .select('battle_id')
          .where('battle_id', 'in', ids)
          .where('closed_at', '>', sql<number>`${NOW_MS} - ${keepCopiesMs}`)
          .where(({ not }) => not(hasJob('battle_id', [JOBS.copy])))
          .execute(),
      )
      const kept = await keeper.use((db) =>
        db.selectFrom('lasthit_outcome_copies').select('battle').where('battle', 'in', ids).execute(),
      )
      const lacking = due.filter((row) => !kept.some(({ battle }) => battle === row.battle_id))
      if (lacking.length === 0) continue
      yield {
        what: `Outcomes of shard ${home.index} that are copied to shard ${keeper.index} again: ${lacking.length}.`,
        async repair() {
          for (const { battle_id } of lacking) {
            const { definition, verdict } = await readBattle(home, battle_id)
            if (verdict) await copyOutcome(shards, definition, verdict, keepCopiesMs)
          }
        },
      }
    }
  }
}
