import { LASTHIT } from '../sides.js'
import { ACTIONS_PER_SECOND, playWars } from './wars.js'

const WARS_PER_STEP = 5
const MOST_STEPS = 20
const MOST_TICKS = 2
/** Latency counts only the acks that came, so a node must also answer about as fast as it is asked. */
const LEAST_ANSWERED = 0.95

const isCarried = ({ players, actionsPerSecond, ackP99Ticks }) =>
  ackP99Ticks <= MOST_TICKS && actionsPerSecond >= LEAST_ANSWERED * players * ACTIONS_PER_SECOND

/** Bisects. Resolves with what `measure` gave for the most steps that were carried. */
export async function findCapacity(measure) {
  let best = { players: 0 }
  for (let carried = 0, tooMany = MOST_STEPS + 1; tooMany - carried > 1; ) {
    const steps = (carried + tooMany) >> 1
    const figures = await measure(steps)
    if (isCarried(figures)) [carried, best] = [steps, figures]
    else tooMany = steps
  }
  return best
}

export const capacityWorkload = {
  title: 'The most players that one node carries with its ack p99 within two ticks, of up to 10,000',
  sides: LASTHIT,
  otherSides: ['colyseus-ws', 'colyseus-uws'],
  repeated: [],
  columns: ['players', 'ackP99Ms', 'ticksPerSecond', 'serverCpuPercent', 'generatorCpuPercent'],
  run: (trial) => findCapacity((steps) => playWars(trial, trial.scaled(steps * WARS_PER_STEP))),
}
