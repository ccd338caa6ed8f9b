import type { OnGrant } from '../../ledger/grant-hook.js'
import type { Tasks } from '../../runtime/tasks.js'
import type { JobKind } from '../../store/jobs/job.js'
import type { Shards } from '../../store/mysql/shards.js'
import { Batch } from './batch.js'
import { GIFT_JOB, GiftRuns } from './runs.js'

const PROGRESS_MS = 500

/** Pays an uploaded batch just as `lasthit compensate` would. */
export function giftJob({ shards, tasks }: { shards: Shards; tasks: Tasks }, onGrant?: OnGrant): JobKind {
  const runs = new GiftRuns(shards)
  return {
    name: GIFT_JOB,
    share: 1,
    async run([{ key: digest }]) {
      const run = await runs.load(digest)
      if (!run) return undefined
      let savedAt = Number.NEGATIVE_INFINITY
      const { faults } = await new Batch(shards, run.name, run.gifts).pay(onGrant, ({ players }) => {
        if (performance.now() - savedAt < PROGRESS_MS) return
        savedAt = performance.now()
        tasks.run('saving progress', runs.saveProgress(digest, players))
      })
      await runs.finish(digest, faults)
      return undefined
    },
  }
}
