import { setTimeout as sleep } from 'node:timers/promises'
import { MAX_IN_FLIGHT, TICK_MS } from '../../../dist/protocol/limits.js'
import { wars } from '../battles.js'
import { median } from '../report/statistics.js'
import { LASTHIT } from '../sides.js'

/** `played` is each player's actions before the measurement: 120 are a minute of a war. */
const CASES = {
  base: { battles: 1, played: 120 },
  '10x battles': { battles: 10, played: 120 },
  '10x as long': { battles: 1, played: 1200 },
}
const JOINS = 20

/** Plays wars flat out to give them a past. Each keeps one seat free, and its ticket is returned. */
async function openAged(trial, battles, played) {
  const latecomers = battles.map(({ tickets }) => tickets.pop())
  const players = await trial.open(battles)
  trial.load.flatOut(players, MAX_IN_FLIGHT, played)
  await trial.load.untilAnswered()
  await trial.load.stop()
  return { players, latecomers }
}

async function medianJoinMs(load, server, tickets) {
  const timesMs = []
  for (const ticket of tickets) {
    // A join is answered on a tick, so joins in a row would all land at the same point of it.
    await sleep(Math.random() * TICK_MS)
    timesMs.push(await load.visit(server, ticket))
  }
  return median(timesMs)
}

export const growthWorkload = {
  title: 'Two wars a minute old, against ten times the wars, and wars ten times as long',
  sides: LASTHIT,
  cases: Object.keys(CASES),
  columns: ['actionsPerSecond', 'cpuPerActionUs', 'joinMs', 'coldJoinMs', 'generatorCpuPercent'],

  async run(trial, name) {
    const { load } = trial
    const { battles, played } = CASES[name]
    const count = trial.scaled(2)
    const server = await trial.serve()
    // The larger cases play ten times the actions first. Without as many, the base would run colder code.
    const spare = await openAged(
      trial,
      wars(count, { name: 'spare' }),
      trial.scaled(name === 'base' ? 1200 : 120),
    )
    for (const { socket } of spare.players) socket.close()
    const { players, latecomers } = await openAged(trial, wars(count * battles), trial.scaled(played))

    load.paced(players, 2)
    const { actionsPerSecond, cpuPerActionUs, generatorCpuPercent } = await trial.measure()
    const visitors = Array.from({ length: JOINS }, (_, index) => latecomers[index % latecomers.length])
    const joinMs = await medianJoinMs(load, server, visitors)

    // A node that does not hold the battle has to load it, which is where its length would show.
    const coldServer = await trial.serve()
    await load.visit(coldServer, spare.latecomers[0])
    const coldJoinMs = await medianJoinMs(load, coldServer, latecomers.slice(0, count))
    return { actionsPerSecond, cpuPerActionUs, generatorCpuPercent, joinMs, coldJoinMs }
  },
}
