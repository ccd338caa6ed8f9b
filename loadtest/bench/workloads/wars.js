import { fileURLToPath } from 'node:url'
import { PLAYERS, wars } from '../battles.js'
import { BARE, LASTHIT, RIVALS } from '../sides.js'

export const ACTIONS_PER_SECOND = 2
const COSTS = ['actionsPerSecond', 'cpuPerActionUs', 'storesPerActionUs', 'ackP99Ms', 'ackP99Ticks']

/** Measures `count` wars, opening those that the trial lacks. Any others that it has stay connected, and idle. */
export async function playWars(trial, count, how) {
  const { load, servers, battles } = trial
  if (servers.length === 0) await trial.serve()
  await load.stop()
  await trial.open(wars(count, how).slice(battles.length))
  load.paced(load.clients.slice(0, count * PLAYERS), ACTIONS_PER_SECOND)
  return trial.measure()
}

export const warsWorkload = {
  title: '20 wars of 100 players, 2 actions a second each',
  sides: RIVALS,
  otherSides: BARE,
  columns: [...COSTS, 'ticksPerSecond', 'bytesDown', 'bytesUp'],
  run: (trial) => playWars(trial, trial.scaled(20)),
}

export const peakWorkload = {
  title: '50 wars, which fill the core',
  sides: RIVALS,
  otherSides: BARE,
  continues: 'wars',
  columns: [
    'actionsPerSecond',
    'ackP99Ms',
    'ticksPerSecond',
    'ackP50Ms',
    'serverCpuPercent',
    'generatorCpuPercent',
  ],
  run: (trial) => playWars(trial, trial.scaled(50)),
}

export const slowTickWorkload = {
  title: '20 wars with `tickMs: 200`',
  sides: LASTHIT,
  thisBuildOnly: true,
  columns: [...COSTS, 'ticksPerSecond', 'bytesDown'],
  run: (trial) => playWars(trial, trial.scaled(20), { tickMs: 200 }),
}

export const ownFormulaWorkload = {
  title: '20 wars with a studio’s own damage formula',
  sides: LASTHIT,
  thisBuildOnly: true,
  columns: [...COSTS, 'ticksPerSecond'],

  run(trial) {
    trial.config = fileURLToPath(new URL('../own-formula.js', import.meta.url))
    return playWars(trial, trial.scaled(20), { rules: 'own-war' })
  },
}

export const distantWarsWorkload = {
  title: '20 wars, with the stores 2 ms away',
  sides: LASTHIT,
  repeated: [],
  columns: ['roundTripMs', ...COSTS, 'ackP50Ms', 'ticksPerSecond'],

  async run(trial) {
    await trial.delayStores(2)
    return warsWorkload.run(trial)
  },
}
