import { setTimeout as sleep } from 'node:timers/promises'
import { FLUSH_MS } from '../../battle/connections/visit-recorder.js'
import { PULSE_MS } from '../../battle/log/outage-watch.js'
import { REFRESH_MS } from '../../features/spectating/lobby-stream.js'
import type { Job, JobResult } from '../../store/jobs/job.js'
import type { JobQueue } from '../../store/jobs/job-queue.js'
import { CLAIM_MS, enqueue, fromNow } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import { ERASURE_JOBS } from './job-kinds.js'
import { markBattles, recordErasure } from './mark-battles.js'

/** By then a join that came just before the erasure is stored, even if its node died and another took over. */
const LATE_JOINS_MS = 15_000

interface ErasureParts {
  readonly shards: Shards
  readonly queue: JobQueue
}

/** Resolves once the player is hidden. Its first write commits it: from there jobs finish it, whatever fails. */
export async function erasePlayer({ shards, queue }: ErasureParts, player: string): Promise<void> {
  await shards.of(player).transaction(async (db) => {
    await recordErasure(db, player)
    await enqueue(db, [{ owner: player, kind: ERASURE_JOBS.player, key: '', dueAt: fromNow(CLAIM_MS) }])
  })
  const recorded = onEveryShard(shards, (shard) => shard.use((db) => recordErasure(db, player)))
  // A join that was let in a moment ago has yet to be noted. A shard that failed gets another try below.
  await Promise.allSettled([recorded.finally(() => sleep(2 * FLUSH_MS))])
  await onEveryShard(shards, async (shard) => {
    await markBattles(shard, player)
    queue.wake(shard, [ERASURE_JOBS.battle])
  })
  // Each node hears of it at its next pulse, and its lobbies are read again after that.
  await sleep(PULSE_MS + REFRESH_MS + FLUSH_MS)
}

export async function finishErasure(shards: Shards, { owner: player, attempt }: Job): Promise<JobResult> {
  const settled = await onEveryShard(shards, async (shard) => {
    await markBattles(shard, player)
    return isSettledOn(shard, player)
  })
  // After a failure, notes of joins may have been held up too.
  if (attempt > 1 || settled.includes(false)) return { againInMs: LATE_JOINS_MS }
  await onEveryShard(shards, async (shard) => {
    // If a shard were to lose its part unnoticed, nothing would erase the player again once the job is gone.
    await shard.timeline.secure()
    await shard.use((db) =>
      db
        .updateTable('lasthit_erasures')
        .set({ finished_at: NOW_MS })
        .where('player', '=', player)
        .where('finished_at', 'is', null)
        .execute(),
    )
  })
  return undefined
}

async function isSettledOn(shard: Shard, player: string): Promise<boolean> {
  const row = await shard.use((db) =>
    db
      .selectFrom('lasthit_erasures')
      .select('player')
      .where('player', '=', player)
      .where('requested_at', '<=', fromNow(-LATE_JOINS_MS))
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom('lasthit_erased_battles')
              .select('battle_id')
              .where('player_id', '=', player)
              .where('stage', '!=', 'done'),
          ),
        ),
      )
      .executeTakeFirst(),
  )
  return row !== undefined
}

/** A shard that fails does not keep the others from their part. */
export async function onEveryShard<T>(shards: Shards, work: (shard: Shard) => Promise<T>): Promise<T[]> {
  const runs = shards.all.map(work)
  await Promise.allSettled(runs)
  return Promise.all(runs)
}
