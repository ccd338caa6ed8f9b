import { within } from '../../runtime/deadline.js'
import type { Logger } from '../../runtime/log.js'
import type { Metrics } from '../../runtime/metrics.js'
import type { Shards } from '../../store/mysql/shards.js'

const LAST_BEATS_MS = 500

/** Tells the log and the metrics when a shard is closed for having lost commits, and when it is back. */
export function reportLosses(shards: Shards, log: Logger, metrics: Metrics): void {
  for (const { index: shard, timeline } of shards.all) {
    const report = (): void => {
      metrics.shardBehind.set({ shard }, timeline.refusal ? 1 : 0)
      if (timeline.refusal)
        log.error({ shard, reason: timeline.refusal.message }, 'a shard went back in time')
    }
    report()
    timeline.onReset(() => {
      report()
      if (!timeline.refusal) log.info({ shard }, 'a shard has been recovered')
    })
  }
}

/** Has a stopping node leave what it knows with the other witnesses. */
export async function leaveLastBeats(shards: Shards): Promise<void> {
  const round = (): Promise<unknown> =>
    Promise.allSettled(shards.all.map(({ timeline }) => timeline.secure()))
  // The second round carries each shard's beat from the first to the others.
  await within(LAST_BEATS_MS, round().then(round), () => new Error('no answer')).catch(() => {})
}
