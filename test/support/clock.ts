import { vi } from 'vitest'

/** Puts the wall clock of this process, and so of its nodes, off by `byMs` until the work is done. */
export async function withClockOff(byMs, work) {
  const realNow = Date.now
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => realNow() + byMs)
  return work().finally(() => clock.mockRestore())
}
