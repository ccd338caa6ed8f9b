import type { Segment } from '../../engine/log-format.js'
import type { FoldState } from '../../engine/state.js'

export function lastStampOf({ batches }: Segment): number {
  return batches.reduce((latest, [, , stamp]) => Math.max(latest, stamp), 0)
}

/** The latest battle time that folding the next segment can lead to. A pause or an outage in it leads to less. */
export function timeAfter(
  { nowMs, stamp, paused, zeroStamp }: Readonly<FoldState>,
  segment: Segment,
): number {
  const last = Math.max(stamp, lastStampOf(segment))
  if (!paused) return last - zeroStamp
  // The battle may be resumed by the segment's first batch.
  return nowMs + last - Math.min(last, ...segment.batches.map(([, , at]) => at))
}
