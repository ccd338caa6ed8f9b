import { outagesAfter, overlapMs } from '../../engine/outages.js'
import type { Clock } from '../../protocol/messages.js'
import type { FeedParts } from './parts.js'

/**
 * A clock as the log last had it, moved on to `now`. Watching puts nothing in the log, so that may be minutes ago.
 * Outages since are left out, as the next segment will leave them out. A null `zeroStamp` is a clock that stands.
 */
export function clockAt(
  { homeOf }: Pick<FeedParts, 'homeOf'>,
  { id, clock, zeroStamp }: { id: string; clock: Clock; zeroStamp: number | null },
  now: number,
): Clock {
  if (zeroStamp === null) return clock
  const runningSince = zeroStamp + Math.max(0, clock.timeMs)
  const { outages } = homeOf(id)
  const stoppedAt = Math.min(now, Math.max(runningSince, outages.stalledSince ?? now))
  const lostMs = overlapMs(outagesAfter(runningSince, outages.after(runningSince)), runningSince, stoppedAt)
  return { ...clock, timeMs: Math.min(clock.deadlineMs, stoppedAt - zeroStamp - lostMs) }
}
