import { sql } from 'kysely'
import type { Shard } from '../store/mysql/shard.js'
import { NOW_MS } from '../store/mysql/tables.js'
import type { Metrics } from '../runtime/metrics.js'

/** Well past the time in which a sweeper takes a due battle. */
export const IS_OVERDUE = sql<number>`(status IN ('open', 'closing') AND due_at < ${NOW_MS} - 30000)`

/** Counts what is stuck on a shard, for the metrics. */
export async function survey(shard: Shard, metrics: Metrics): Promise<void> {
  const labels = { shard: shard.index }
  const counts = await shard
    .use((db) =>
      db
        .selectFrom('lasthit_battles')
        .select([
          sql<number>`COUNT(IF(${IS_OVERDUE}, 1, NULL))`.as('overdue'),
          sql<number>`COUNT(IF(status = 'parked', 1, NULL))`.as('parked'),
          sql<number | null>`${NOW_MS} - MIN(IF(status = 'ended', due_at, NULL))`.as('pendingMs'),
        ])
        .where('sweep_at', 'is not', null)
        .executeTakeFirstOrThrow(),
    )
    .catch((error) => {
      metrics.shardUp.set(labels, 0)
      throw error
    })
  metrics.shardUp.set(labels, 1)
  metrics.overdue.set(labels, counts.overdue)
  metrics.parked.set(labels, counts.parked)
  metrics.oldestPending.set(labels, (counts.pendingMs ?? 0) / 1000)
}
