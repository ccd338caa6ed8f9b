import { lengthOf, uncovered } from './clock.js'
import type { Flag, Span } from './record.js'

/** A node takes this long to notice that a store is back, and its clock may be off by as much. */
const MARGIN_MS = 2000

/** An outage gives players time, so the log may only claim one where the run saw trouble. */
export function checkOutages(leftOut: readonly Span[], troubles: readonly Span[], flag: Flag) {
  if (leftOut.length === 0) return
  const covers = troubles.map(({ from, until }) => ({ from: from - MARGIN_MS, until: until + MARGIN_MS }))
  const unexplained = leftOut.flatMap((span) => uncovered(span, covers))
  if (unexplained.length === 0) return
  flag(
    'every battle ends',
    `stopped its clock for ${lengthOf(unexplained)} ms from ${unexplained[0].from}, while nothing failed or stalled`,
  )
}
