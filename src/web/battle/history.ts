import type { Sample } from '../../client/index.js'

/** After this long without a change, a chart goes on as a flat line. */
export const QUIET_MS = 1000
const LEAST_WINDOW_MS = 2000
const RATE_POINTS = 120
const LEAST_STEP_MS = 1500
const STEPS = 150

/** One value for each line of a chart. */
export interface Point {
  readonly timeMs: number
  readonly values: readonly number[]
}

/** These numbers at the times when a view had them all. Through a long quiet they stay level, and don't slope. */
export function seriesOf(history: readonly Sample[], fields: readonly string[]): Point[] {
  const points = history
    .filter(({ numbers }) => fields.every((field) => Object.hasOwn(numbers, field)))
    .map(({ timeMs, numbers }) => ({ timeMs, values: fields.map((field) => numbers[field] as number) }))
  const stepMs = Math.max(LEAST_STEP_MS, (points.at(-1)?.timeMs ?? 0) / STEPS)
  return points.flatMap((point, index) => {
    const before = points[index - 1]
    const wasQuiet = before && point.timeMs - before.timeMs > stepMs
    return wasQuiet ? [{ timeMs: point.timeMs - stepMs / 3, values: before.values }, point] : point
  })
}

/** How fast the first value grows each second, averaged over a window that widens with the battle. */
export function ratesOf(history: readonly Point[]): Point[] {
  const fromMs = history[0]?.timeMs ?? 0
  const spanMs = (history.at(-1)?.timeMs ?? 0) - fromMs
  if (spanMs === 0) return []
  const windowMs = Math.max(LEAST_WINDOW_MS, spanMs / 40)
  const valueAt = (atMs: number): number => {
    const index = history.findLastIndex(({ timeMs }) => timeMs <= atMs)
    const [before, after] = [history[index], history[index + 1]]
    const [low = 0, high = low] = [before?.values[0], after?.values[0]]
    return before && after
      ? low + ((high - low) * (atMs - before.timeMs)) / (after.timeMs - before.timeMs)
      : low
  }
  return Array.from({ length: RATE_POINTS + 1 }, (_, point) => {
    const timeMs = fromMs + (spanMs * point) / RATE_POINTS
    // The first points have a shorter window, but never one shorter than a tick or two.
    const toMs = Math.max(timeMs, fromMs + Math.min(windowMs / 4, spanMs))
    const sinceMs = Math.max(fromMs, toMs - windowMs)
    return { timeMs, values: [Math.round((1000 * (valueAt(toMs) - valueAt(sinceMs))) / (toMs - sinceMs))] }
  })
}
