import { performance } from 'node:perf_hooks'

const READING_MS = 250

/** How the time since the last reading was spent. */
export interface LoadReading {
  /** The share in which the event loop had work, whether or not it had a core. */
  readonly busyShare: number
  /** The share of one core that the process used. */
  readonly cpuShare: number
  /** How long this reading waited for its turn, as everything else does. */
  readonly lateMs: number
}

/** Measures this process four times a second, until the function that it returns is called. */
export function meterLoad(onReading: (reading: LoadReading) => void): () => void {
  let before = totals()
  const timer = setInterval(() => {
    const after = totals()
    const elapsedMs = after.at - before.at
    onReading({
      busyShare: (after.busyMs - before.busyMs) / elapsedMs,
      cpuShare: (after.cpuMs - before.cpuMs) / elapsedMs,
      lateMs: elapsedMs - READING_MS,
    })
    before = after
  }, READING_MS)
  return () => clearInterval(timer)
}

function totals(): { at: number; busyMs: number; cpuMs: number } {
  const { user, system } = process.cpuUsage()
  const { active } = performance.eventLoopUtilization()
  return { at: performance.now(), busyMs: active, cpuMs: (user + system) / 1000 }
}
