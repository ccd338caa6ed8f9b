import type { Span } from './record.js'

export type Clock = ReturnType<typeof startClock>

/** The parts of `span` that none of `covers` overlaps. */
export function uncovered(span: Span, covers: readonly Span[]): Span[] {
  const gaps: Span[] = []
  let { from } = span
  for (const cover of covers.toSorted((a, b) => a.from - b.from)) {
    gaps.push({ from, until: Math.min(cover.from, span.until) })
    from = Math.max(from, cover.until)
  }
  return [...gaps, { from, until: span.until }].filter((gap) => gap.from < gap.until)
}

export const lengthOf = (spans: readonly Span[]) =>
  spans.reduce((sum, { from, until }) => sum + until - from, 0)

/** Battle time, for a battle that starts as it is created. */
export function startClock(createdAt: number, durationMs: number) {
  let stamp = createdAt
  const clock = {
    nowMs: 0,
    deadlineMs: durationMs,
    paused: false,
    /** The stamp at which battle time is zero. */
    zeroStamp: createdAt,
    /** What outages took out of battle time. */
    leftOut: [] as Span[],
    advance(toStamp: number, outages: readonly Span[]) {
      const passed = { from: stamp, until: Math.max(stamp, toStamp) }
      const counted = clock.paused ? [] : uncovered(passed, outages)
      if (!clock.paused) clock.leftOut.push(...uncovered(passed, counted))
      stamp = passed.until
      clock.nowMs += lengthOf(counted)
      clock.zeroStamp = stamp - clock.nowMs
    },
  }
  return clock
}
