import { isRaid, isWar, numbersIn } from './views.js'

const MAX_SAMPLES = 600
const LEAST_WINDOW_MS = 2000
const RATE_POINTS = 120

export interface Sample {
  readonly timeMs: number
  readonly values: readonly number[]
  /** Of a generic view, whose numbers may come and go: the field that each value is from. */
  readonly fields?: readonly string[]
}

/** What a mode's charts plot: the damage so far, each guild's score, or all of a view's numbers. */
export function sampleOf({ timeMs, state }: { timeMs: number; state: unknown }): Sample {
  if (isRaid(state)) return { timeMs, values: [state.maxHp - state.hp] }
  if (isWar(state)) return { timeMs, values: state.teams.map((team) => team?.score) }
  const numbers = numbersIn(state)
  return { timeMs, values: numbers.map(([, value]) => value), fields: numbers.map(([field]) => field) }
}

/** One field of a generic view, at the times when it was a number. */
export function historyOf(history: readonly Sample[], field: string): Sample[] {
  return history.flatMap(({ timeMs, values, fields = [] }) => {
    const value = values[fields.indexOf(field)]
    return value === undefined ? [] : { timeMs, values: [value] }
  })
}

/** Adds to a history. A full one gives up the sample whose loss leaves the smallest gap. */
export function extend(history: readonly Sample[], sample: Sample): readonly Sample[] {
  if (sample.timeMs < 0) return history
  const all = [...history.filter(({ timeMs }) => timeMs < sample.timeMs), sample]
  if (all.length <= MAX_SAMPLES) return all
  const gaps = all.slice(2).map(({ timeMs }, index) => timeMs - (all[index]?.timeMs ?? 0))
  return all.toSpliced(1 + gaps.indexOf(Math.min(...gaps)), 1)
}

/** How fast the first value grows each second, averaged over a window that widens with the battle. */
export function ratesOf(history: readonly Sample[]): Sample[] {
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
