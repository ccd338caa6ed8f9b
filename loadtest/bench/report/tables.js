import { WORKLOADS } from '../workloads/index.js'
import { contendersOf, LABELS, valuesOf } from './figures.js'
import { formatSpread, median } from './statistics.js'
import { JUDGED_SIDES, judgeTargets } from './targets.js'

/** Above this the generator, which has one thread, may have set the pace. */
const BUSY_GENERATOR_PERCENT = 90

/** Markdown, padded so that it reads in a terminal too. */
export function table(head, rows) {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column].length)))
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`
  return [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n')
}

function section(runs, workload) {
  const { title, columns } = WORKLOADS[workload]
  const contenders = contendersOf(runs, workload)
  const values = (contender, figure) => valuesOf(runs, workload, contender, figure)
  const figures = contenders.map((name) => [
    name,
    ...columns.map((figure) => formatSpread(values(name, figure))),
  ])
  const busy = contenders.filter(
    (name) => median(values(name, 'generatorCpuPercent')) > BUSY_GENERATOR_PERCENT,
  )
  return [
    `### ${title}`,
    table(['Side', ...columns.map((figure) => LABELS[figure])], figures),
    ...busy.map((name) => `The generator was nearly saturated on ${name}, which may be faster than shown.`),
    ...runs
      .filter((run) => run.workload === workload && run.failure)
      .map(({ contender, round, failure }) => `FAILED: ${contender}, round ${round}: ${failure}`),
  ]
}

function targetsSection(runs) {
  const rows = judgeTargets(runs)
  if (rows.length === 0) return []
  const sides = JUDGED_SIDES.filter((side) => rows.some(({ bySide }) => bySide[side]))
  const cell = (result) => (result ? `${formatSpread(result.values)}${result.missed ? ', missed' : ''}` : '')
  const cells = rows.map(({ what, bySide, goal }) => [what, ...sides.map((side) => cell(bySide[side])), goal])
  return ['### Targets', table(['Work', ...sides, 'Target'], cells)]
}

export function renderTables({ machine, options, runs }) {
  const { warmUp, seconds, inFlight, scale, nodeFlag } = options
  const method = {
    Rounds: `Up to ${Math.max(...runs.map(({ round }) => round))}; a figure is their median, with the least and the most`,
    'Each run': `${warmUp} s of warm-up, ${seconds} s measured; flat out is ${inFlight} in flight a player`,
    ...(scale !== 1 && { Scale: `${scale} of the wars, crowds and history that the titles name` }),
    ...(nodeFlag.length > 0 && { 'Node flags': nodeFlag.join(' ') }),
  }
  const workloads = Object.keys(WORKLOADS).filter((name) => runs.some(({ workload }) => workload === name))
  return [
    ...workloads.flatMap((workload) => section(runs, workload)),
    ...targetsSection(runs),
    '### Machine and method',
    table(['Fact', 'Value'], Object.entries({ ...machine, ...method })),
  ].join('\n\n')
}
