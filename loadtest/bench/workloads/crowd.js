import { wars } from '../battles.js'
import { residentKbOf } from '../machine.js'
import { BARE, RIVALS } from '../sides.js'

export const crowdWorkload = {
  title: '100 wars, 10,000 sockets on one node, an action every 5 seconds each',
  sides: RIVALS,
  otherSides: BARE,
  columns: ['admitSeconds', 'kbPerSocket', 'residentMb', 'ackP99Ms', 'generatorCpuPercent'],

  async run(trial) {
    const { load } = trial
    const server = await trial.serve()
    const [idleKb, startedAt] = [residentKbOf(server.pid), performance.now()]
    const players = await trial.open(wars(trial.scaled(100)))
    const admitSeconds = (performance.now() - startedAt) / 1000
    load.paced(players, 0.2)
    const figures = await trial.measure()
    const residentKb = residentKbOf(server.pid)
    const memory = { residentMb: residentKb / 1024, kbPerSocket: (residentKb - idleKb) / players.length }
    await load.until('every player had an ack', () => players.every(({ acks }) => acks > 0))
    return { ...figures, ...memory, admitSeconds }
  },
}
