import type { VNode } from 'preact'
import type { Point } from '../battle/history.js'
import { count, duration, shortCount } from '../format.js'

const LEAST_SPAN_MS = 10_000
/** A second for each step of the axis. */
const LEAST_ENDED_SPAN_MS = 4000
const STEPS = [0, 1, 2, 3, 4]

interface ChartProps {
  readonly points: readonly Point[]
  /** One for each of a point's values. The second line is dashed. */
  readonly names: readonly string[]
  /** Where the axis ends, if that is known before the lines get there. */
  readonly untilMs?: number
}

/** The least of 4, 6, 8, 10, 12, 16, 20… that holds `value`, so that its quarters are round. */
function ceiling(value: number): number {
  if (value <= 0) return 4
  const unit = 10 ** Math.floor(Math.log10((Number.isInteger(value) ? Math.max(value, 4) : value) / 4))
  return unit * ([4, 6, 8, 10, 12, 16, 20, 24, 32].find((step) => step * unit >= value) ?? 40)
}

export function Chart({ points, names, untilMs }: ChartProps): VNode {
  const [first, last] = [points[0], points.at(-1)]
  if (!first || !last || first.timeMs >= last.timeMs)
    return <p class="chart nothing">Nothing to chart yet.</p>
  const leastMs =
    untilMs === undefined ? LEAST_SPAN_MS : Math.max(LEAST_ENDED_SPAN_MS, untilMs - first.timeMs)
  const spanMs = Math.max(leastMs, last.timeMs - first.timeMs)
  const all = points.flatMap(({ values }) => values)
  const least = Math.min(0, ...all)
  const floor = least < 0 ? -ceiling(-least) : 0
  const range = ceiling(Math.max(...all) - floor)
  const x = (timeMs: number): number => (100 * (timeMs - first.timeMs)) / spanMs
  const y = (value = 0): number => 100 - (100 * (value - floor)) / range
  const summary = names.map((name, line) => `${name}: ${count(last.values[line] ?? 0)}`).join(', ')
  return (
    <div class="chart" role="img" aria-label={`${summary}, at ${duration(last.timeMs)}`}>
      <div class="chart-y">
        {STEPS.map((step) => (
          <span key={step}>{shortCount(floor + (range * step) / 4)}</span>
        ))}
      </div>
      <div class="chart-plot">
        {names.map((name, line) => {
          const corners = points.map(
            ({ timeMs, values }) => `${x(timeMs).toFixed(2)},${y(values[line]).toFixed(2)}`,
          )
          return (
            <div key={name} class={names.length > 1 ? `chart-line side-${line}` : 'chart-line'}>
              <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
                <polygon points={`0,100 ${corners.join(' ')} ${x(last.timeMs)},100`} />
                <polyline points={corners.join(' ')} />
              </svg>
              <span
                class="chart-tip"
                style={{ left: `${x(last.timeMs)}%`, top: `${y(last.values[line])}%` }}
              />
            </div>
          )
        })}
      </div>
      <div class="chart-x">
        {STEPS.map((step) => (
          <span key={step}>{duration(first.timeMs + (spanMs * step) / 4)}</span>
        ))}
      </div>
    </div>
  )
}
