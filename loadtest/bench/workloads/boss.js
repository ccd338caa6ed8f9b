import { boss } from '../battles.js'

export const bossWorkload = {
  title: 'One boss, 100 players flat out',
  sides: ['lasthit-uws', 'colyseus-ws', 'lasthit-ws', 'colyseus-uws', 'bare-uws', 'mutex', 'watch'],
  otherSides: ['bare-ws'],
  columns: [
    'actionsPerSecond',
    'ackP99Ms',
    'cpuPerActionUs',
    'ticksPerSecond',
    'serverCpuPercent',
    'generatorCpuPercent',
  ],

  async run(trial) {
    const players = await trial.open(await trial.serve(), [boss()])
    trial.load.flatOut(players, trial.options.inFlight)
    const figures = await trial.measure()
    await trial.verify()
    return figures
  },
}
