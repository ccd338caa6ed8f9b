import { TICK_MS } from '../../../dist/protocol/limits.js'
import { LASTHIT } from '../sides.js'
import { LABELS, valuesOf } from './figures.js'
import { median } from './statistics.js'

export const JUDGED_SIDES = [...LASTHIT, ...LASTHIT.map((side) => `${side}, other build`)]

/** Bounds for `ws` and for uWebSockets.js. */
const bounds =
  (words, isMissed) =>
  (ws, uws = ws) => ({
    goal: ws === uws ? `${words} ${ws}` : `${words} ${ws} and ${uws}`,
    isMissed: (value, transport) => isMissed(value, { ws, uws }[transport]),
  })
const atLeast = bounds('at least', (value, bound) => value < bound)
const atMost = bounds('at most', (value, bound) => value > bound)
const NO_TARGET = { goal: 'none', isMissed: () => false }

// A measure is given `read(workload, contender, figure)` for one round, a side of Lasthit's, and its transport.
const own = (workload, figure) => (read, side) => read(workload, side, figure)
const ofCase = (workload, name, figure) => (read, side) => read(workload, `${side}, ${name}`, figure)
const ratio =
  (first, second) =>
  (...args) =>
    first(...args) / second(...args)
const against = (other, workload, figure) =>
  ratio(own(workload, figure), (read) => read(workload, other, figure))
const againstColyseus = (workload, figure) =>
  ratio(own(workload, figure), (read, _, transport) => read(workload, `colyseus-${transport}`, figure))

const TARGETS = [
  ['20 wars: CPU per action, against Colyseus', againstColyseus('wars', 'cpuPerActionUs'), atMost(0.95, 1.2)],
  ['20 wars: ack p99, in ticks', own('wars', 'ackP99Ticks'), atMost(0.7)],
  ['50 wars: ack p99, against Colyseus on `ws`', against('colyseus-ws', 'peak', 'ackP99Ms'), atMost(1.2)],
  ['50 wars: the same, on the same transport', againstColyseus('peak', 'ackP99Ms'), NO_TARGET],
  ['50 wars: ticks a second', own('peak', 'ticksPerSecond'), atLeast(5)],
  [
    'One boss: hits a second, against Colyseus',
    againstColyseus('boss', 'actionsPerSecond'),
    atLeast(1.4, 0.85),
  ],
  ['Bytes to a player, against Colyseus', againstColyseus('wars', 'bytesDown'), atMost(0.75)],
  ['Bytes from a player, against Colyseus', againstColyseus('wars', 'bytesUp'), atMost(0.6)],
  [
    '`tickMs: 200`: CPU per action, against our own at 50',
    ratio(own('slow-tick', 'cpuPerActionUs'), own('wars', 'cpuPerActionUs')),
    atMost(0.6),
  ],
  // A quarter of the 156 MB that 0.1.0 sent.
  ['Filling a raid of 1,000, as JSON: MB', own('fill', 'receivedMb'), atMost(39)],
  [
    'Mass close: grants a second, against one transaction each',
    against('grant-by-grant', 'close', 'grantsPerSecond'),
    atLeast(5),
  ],
  ['10,000 sockets: memory per socket, against Colyseus', againstColyseus('crowd', 'kbPerSocket'), atMost(1)],
  ...['10x battles', '10x as long'].flatMap((name) =>
    ['cpuPerActionUs', 'joinMs', 'coldJoinMs'].map((figure) => [
      `${LABELS[figure]}: ${name}, against the base`,
      ratio(ofCase('growth', name, figure), ofCase('growth', 'base', figure)),
      atMost(1.3),
    ]),
  ),
  [
    '2,000 spectators: ms added to the ack p99',
    (read, side) =>
      read('spectators', `${side}, watched`, 'ackP99Ms') - read('spectators', `${side}, alone`, 'ackP99Ms'),
    atMost(TICK_MS),
  ],
]

/** The targets whose sides ran. Each is worked out within a round, so that a drifting machine cancels out. */
export function judgeTargets(runs) {
  const readers = [...new Set(runs.map(({ round }) => round))].map((number) => {
    const round = runs.filter(({ round }) => round === number)
    return (workload, contender, figure) => valuesOf(round, workload, contender, figure)[0]
  })
  return TARGETS.flatMap(([what, measure, { goal, isMissed }]) => {
    const results = JUDGED_SIDES.flatMap((side) => {
      const transport = side.includes('-uws') ? 'uws' : 'ws'
      const values = readers.map((read) => measure(read, side, transport)).filter(Number.isFinite)
      return values.length === 0 ? [] : [[side, { values, missed: isMissed(median(values), transport) }]]
    })
    return results.length === 0 ? [] : [{ what, goal, bySide: Object.fromEntries(results) }]
  })
}
