import type { Outage } from './log-format.js'

/** How much of the span from `from` to `to` lies within any of the outages, which come earliest first. */
export function overlapMs(outages: readonly Outage[], from: number, to: number): number {
  let total = 0
  let counted = from
  for (const [start, end] of outages) {
    const until = Math.min(end, to)
    total += Math.max(0, until - Math.max(start, counted))
    counted = Math.max(counted, until)
  }
  return total
}

/** The parts of the outages that lie beyond a stamp, earliest first and each once. */
export function outagesAfter(stamp: number, outages: readonly Outage[]): Outage[] {
  return outages
    .filter(([, to]) => to > stamp)
    .map(([from, to, cause]): Outage => [Math.max(from, stamp), to, cause])
    .sort((a, b) => a[0] - b[0] || b[1] - a[1])
    .filter(([from, to], index, all) => from !== all[index - 1]?.[0] || to !== all[index - 1]?.[1])
}
