import { expect, onTestFinished, test, vi } from 'vitest'
import { createLogger } from '../../src/runtime/log.js'
import { StoreHealth } from '../../src/store/health.js'

/** One write a second, of which each `x` fails. Returns the gauge after each, and the log. */
function watch(writes: string) {
  vi.useFakeTimers({ toFake: ['performance'] })
  onTestFinished(() => void vi.useRealTimers())
  const [gauge, lines] = [[], []]
  const log = createLogger('info', { write: (line) => lines.push(JSON.parse(line).msg) })
  const health = new StoreHealth('Redis', log, (up) => gauge.push(up))
  for (const write of writes) {
    health.note(performance.now(), write === 'x' ? new Error('full') : undefined)
    vi.advanceTimersByTime(1000)
  }
  return { gauge: gauge.join(''), lines, refusing: health.refusing }
}

test('one failed write is no outage', () => {
  expect(watch('.x.......x')).toEqual({ gauge: '1111111111', lines: [], refusing: false })
})

test('a store that fails now and then has one outage, and two lines in the log', () => {
  expect(watch('x.x..x.xx......')).toMatchObject({
    gauge: '110000000000001',
    lines: ['a store takes no writes', 'a store takes writes again'],
  })
})

test('a store stops refusing with its first good write', () => {
  expect([watch('xxx').refusing, watch('xxx.').refusing]).toEqual([true, false])
})
