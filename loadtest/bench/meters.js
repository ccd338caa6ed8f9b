import { TICK_MS } from '../../dist/protocol/limits.js'
import { cpuMsOf } from './machine.js'

const sum = (items, read) => items.reduce((total, item) => total + read(item), 0)

/** A trial's running totals. */
export function readMeters({ load, side, stores, servers }) {
  return {
    ms: performance.now(),
    serverMs: sum(servers, ({ pid }) => cpuMsOf(pid)),
    storesMs: sum(side.stores, (name) => cpuMsOf(stores[name].pid)),
    generatorMs: cpuMsOf(process.pid),
    bytesDown: sum(load.players, ({ socket }) => socket.bytesDown),
    bytesUp: sum(load.players, ({ socket }) => socket.bytesUp),
    ticks: sum(load.players, ({ ticks }) => ticks),
  }
}

/** The load's latencies must have been reset when `before` was read. */
export function figuresBetween(before, after, { load: { latencies, players }, battles }) {
  const spent = (meter) => after[meter] - before[meter]
  const [acks, ms] = [latencies.count, spent('ms')]
  const perPlayerSecond = (meter) => (spent(meter) * 1000) / ms / players.length
  const ackP99Ms = latencies.percentile(99) / 1000
  return {
    players: players.length,
    actionsPerSecond: (acks * 1000) / ms,
    ackP50Ms: latencies.percentile(50) / 1000,
    ackP99Ms,
    ackP99Ticks: ackP99Ms / (battles[0].request.tickMs ?? TICK_MS),
    cpuPerActionUs: ((spent('serverMs') + spent('storesMs')) * 1000) / acks,
    storesPerActionUs: (spent('storesMs') * 1000) / acks,
    serverCpuPercent: (spent('serverMs') * 100) / ms,
    generatorCpuPercent: (spent('generatorMs') * 100) / ms,
    bytesDown: perPlayerSecond('bytesDown'),
    bytesUp: perPlayerSecond('bytesUp'),
    ticksPerSecond: perPlayerSecond('ticks'),
  }
}
