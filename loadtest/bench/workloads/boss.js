import { boss } from '../battles.js'
import { BARE, RIVALS } from '../sides.js'
import { ACTIONS_PER_SECOND } from './wars.js'

const COLUMNS = ['actionsPerSecond', 'ackP99Ms', 'cpuPerActionUs', 'ticksPerSecond', 'serverCpuPercent']
const NODES = { 'one node': 1, 'three nodes': 3 }

async function playBoss(trial, nodes = 1) {
  await Promise.all(Array.from({ length: nodes }, () => trial.serve()))
  trial.load.flatOut(await trial.open([boss()]), trial.options.inFlight)
  return trial.measure()
}

export const bossWorkload = {
  title: 'One boss, 100 players flat out',
  sides: RIVALS,
  otherSides: BARE,
  columns: [...COLUMNS, 'generatorCpuPercent'],
  run: (trial) => playBoss(trial),
}

export const distantBossWorkload = {
  title: 'One boss, with the stores 2 ms away',
  sides: ['lasthit-ws'],
  otherSides: ['lasthit-uws'],
  repeated: [],
  columns: ['roundTripMs', ...COLUMNS],

  async run(trial) {
    await trial.delayStores(2)
    return playBoss(trial)
  },
}

export const sharedWorkload = {
  title: 'One boss shared by three nodes: flat out, and then at a player’s pace',
  sides: ['lasthit-ws'],
  otherSides: ['lasthit-uws'],
  cases: Object.keys(NODES),
  repeated: [],
  columns: [...COLUMNS, 'pacedAckP50Ms', 'pacedAckP99Ms'],

  async run(trial, name) {
    const { load } = trial
    const flatOut = await playBoss(trial, NODES[name])
    await load.stop()
    load.paced(load.players, ACTIONS_PER_SECOND)
    const paced = await trial.measure()
    return { ...flatOut, pacedAckP50Ms: paced.ackP50Ms, pacedAckP99Ms: paced.ackP99Ms }
  },
}
