import { vi } from 'vitest'
import { type LoadReading, meterLoad } from '../../src/runtime/load-meter.js'

export const CALM: LoadReading = { busyShare: 0.3, cpuShare: 0.3, lateMs: 0 }
export const OVERLOADED: LoadReading = { busyShare: 1, cpuShare: 0.98, lateMs: 40 }

/**
 * Gives the node that was started last this reading, as often as it would come in `seconds`, each time after `between`.
 * The test file must mock `load-meter.js` with `() => ({ meterLoad: vi.fn(() => () => {}) })`.
 */
export async function feignLoad(reading: LoadReading, seconds: number, between = async () => {}) {
  const [onReading] = vi.mocked(meterLoad).mock.lastCall
  for (let count = 0; count < seconds * 4; count++) {
    await between()
    onReading(reading)
  }
}
