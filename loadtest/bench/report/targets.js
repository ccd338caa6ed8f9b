import { TICK_MS } from '../../../dist/protocol/limits.js'
import { LABELS, valuesOf } from './figures.js'
import { median } from './statistics.js'

const atLeast = (bound) => ({ goal: `at least ${bound}`, isMet: (value) => value >= bound })
const atMost = (bound) => ({ goal: `at most ${bound}`, isMet: (value) => value <= bound })
const NO_TARGET = { goal: 'none', isMet: () => null }

const ratio = (workload, figure, side, other, bound) => ({
  workload,
  what: `${LABELS[figure]}: ${side} ÷ ${other}`,
  measure: (read) => read(side, figure) / read(other, figure),
  ...bound,
})

const targetsOn = (side, { hits, cpu }) => [
  ratio('boss', 'actionsPerSecond', side, 'colyseus-ws', atLeast(hits)),
  ratio('boss', 'actionsPerSecond', side, 'mutex', atLeast(40)),
  ratio('wars', 'cpuPerActionUs', side, 'colyseus-ws', atMost(cpu)),
  ratio('wars', 'cpuPerActionUs', side, `${side}, other build`, atMost(1.1)),
  {
    workload: 'wars',
    what: `${LABELS.ackP99Ms}: ${side}`,
    measure: (read) => read(side, 'ackP99Ms'),
    ...atMost(TICK_MS),
  },
  ratio('wars', 'bytesDown', side, 'colyseus-ws', atMost(1)),
  ratio('wars', 'bytesUp', side, 'colyseus-ws', atMost(1)),
  {
    workload: 'crowd',
    what: `Share of players admitted and playing: ${side}`,
    measure: (read) => read(side, 'playing') / read(side, 'sockets'),
    ...atLeast(1),
  },
  ratio('crowd', 'kbPerSocket', side, 'colyseus-ws', atMost(1)),
  ratio('close', 'grantsPerSecond', side, 'grant-by-grant', atLeast(5)),
  ...['10x battles', '10x as long'].flatMap((name) =>
    ['cpuPerActionUs', 'joinMs', 'coldJoinMs'].map((figure) =>
      ratio('growth', figure, `${side}, ${name}`, `${side}, base`, atMost(1.3)),
    ),
  ),
  {
    workload: 'spectators',
    what: `${LABELS.ackP99Ms}: ${side}, watched less alone`,
    measure: (read) => read(`${side}, watched`, 'ackP99Ms') - read(`${side}, alone`, 'ackP99Ms'),
    ...atMost(TICK_MS),
  },
]

// The targets are set against Colyseus on its default transport. The last two rows are like for like.
const TARGETS = [
  ...targetsOn('lasthit-uws', { hits: 1, cpu: 0.6 }),
  ...targetsOn('lasthit-ws', { hits: 0.8, cpu: 0.9 }),
  ratio('boss', 'actionsPerSecond', 'lasthit-uws', 'colyseus-uws', NO_TARGET),
  ratio('wars', 'cpuPerActionUs', 'lasthit-uws', 'colyseus-uws', NO_TARGET),
]

/** The targets whose sides ran. Each is worked out within a round, so that a drifting machine cancels out. */
export function judgeTargets(runs, workload) {
  const rounds = [...new Set(runs.map(({ round }) => round))].map((n) =>
    runs.filter(({ round }) => round === n),
  )
  return TARGETS.filter((target) => target.workload === workload).flatMap(
    ({ what, goal, measure, isMet }) => {
      const values = rounds
        .map((round) => measure((contender, figure) => valuesOf(round, workload, contender, figure)[0]))
        .filter(Number.isFinite)
      return values.length === 0 ? [] : [{ what, goal, values, met: isMet(median(values)) }]
    },
  )
}
