import { contendersOf, valuesOf } from './figures.js'
import { formatNumber, median } from './statistics.js'

const PANELS = [
  ['boss', 'actionsPerSecond', 'One boss: hits a second (more is better)'],
  ['wars', 'cpuPerActionUs', '20 wars: CPU per action in µs, stores included (less is better)'],
  ['wars', 'bytesDown', '20 wars: bytes a second to a player (less is better)'],
  ['peak', 'ackP99Ms', '50 wars: ack p99 in ms (less is better)'],
  ['close', 'grantsPerSecond', 'Mass close: grants a second (more is better)'],
]
const [WIDTH, BARS_LEFT, BARS_WIDTH, ROW] = [720, 180, 450, 24]

const colourOf = (side) =>
  side.startsWith('lasthit') ? '#0969da' : side.startsWith('colyseus') ? '#bc4c00' : '#8c959f'

function bar(side, values, largest, y) {
  const x = (value) => Math.round(BARS_LEFT + (Math.max(0, value) / largest) * BARS_WIDTH)
  const [least, middle, most] = [Math.min(...values), median(values), Math.max(...values)]
  return [
    `<text x="${BARS_LEFT - 8}" y="${y}" text-anchor="end">${side}</text>`,
    `<rect x="${BARS_LEFT}" y="${y - 13}" width="${x(middle) - BARS_LEFT}" height="17" fill="${colourOf(side)}"/>`,
    `<path d="M${x(least)} ${y - 4.5}H${x(most)}" stroke="#1f2328" stroke-width="1.5"/>`,
    `<text x="${x(most) + 6}" y="${y}">${formatNumber(middle)}</text>`,
  ]
}

/** Bars are medians, and the line across each runs from the least to the most. */
export function renderChart({ runs }) {
  const shapes = []
  let y = 0
  for (const [workload, figure, title] of PANELS) {
    const bars = contendersOf(runs, workload)
      .map((side) => ({ side, values: valuesOf(runs, workload, side, figure) }))
      .filter(({ values }) => values.length > 0)
    if (bars.length === 0) continue
    const largest = Math.max(...bars.flatMap(({ values }) => values))
    y += ROW * 1.5
    shapes.push(`<text x="16" y="${y}" font-weight="bold">${title}</text>`)
    for (const { side, values } of bars) {
      y += ROW
      shapes.push(...bar(side, values, largest, y))
    }
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y + ROW}" width="${WIDTH}" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    '<title>Lasthit beside Colyseus</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...shapes,
    '</svg>\n',
  ].join('\n')
}
