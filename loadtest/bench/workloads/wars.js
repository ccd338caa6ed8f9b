import { wars } from '../battles.js'

export const warsWorkload = {
  title: '20 wars of 100 players, 2 actions a second each',
  sides: ['lasthit-uws', 'colyseus-ws', 'lasthit-ws', 'colyseus-uws', 'bare-uws'],
  otherSides: ['bare-ws'],
  columns: [
    'actionsPerSecond',
    'cpuPerActionUs',
    'storesPerActionUs',
    'ackP99Ms',
    'ticksPerSecond',
    'bytesDown',
    'bytesUp',
    'generatorCpuPercent',
  ],

  async run(trial) {
    const players = await trial.open(await trial.serve(), wars(trial.scaled(20)))
    trial.load.paced(players, 2)
    const figures = await trial.measure()
    await trial.verify()
    return figures
  },
}
