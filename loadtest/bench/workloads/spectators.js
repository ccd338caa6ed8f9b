import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { wars } from '../battles.js'
import { LASTHIT } from '../sides.js'

async function seatAudience(server, battle, count) {
  const tickets = Array.from({ length: count }, (_, seat) => ({ sub: `s${seat}`, battle, role: 'spectator' }))
  const worker = new Worker(new URL('../generator/audience.js', import.meta.url), {
    workerData: { server, tickets },
  })
  worker.unref()
  await once(worker, 'message')
  const seatedAt = performance.now()
  /** Resolves with the ticks that each spectator got a second. */
  return async function dismiss() {
    worker.postMessage('leave')
    const [ticks] = await once(worker, 'message')
    return (ticks * 1000) / (performance.now() - seatedAt) / count
  }
}

export const spectatorsWorkload = {
  title: 'One war, alone and with 2,000 spectators',
  sides: LASTHIT,
  cases: ['alone', 'watched'],
  columns: ['ackP50Ms', 'ackP99Ms', 'spectatorTicksPerSecond', 'serverCpuPercent', 'generatorCpuPercent'],

  async run(trial, name) {
    const server = await trial.serve()
    const [war] = wars(1)
    trial.load.paced(await trial.open([war]), 2)
    const dismiss = name === 'watched' ? await seatAudience(server, war.id, trial.scaled(2000)) : null
    const figures = await trial.measure()
    return { ...figures, spectatorTicksPerSecond: await dismiss?.() }
  },
}
