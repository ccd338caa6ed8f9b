import { expect, test } from 'vitest'
import { raid } from '../../src/rules/index.js'
import { newFold, write } from './script.js'

/** Returns a function that logs a stamp, with the outages that its writer knows, and gives battle time. */
function startClock(request = {}) {
  const fold = newFold(raid, { config: { hp: 1000, durationMs: 60_000 }, ...request })
  return (stamp, ...outages) => {
    write(fold, [['n', fold.position + 1, stamp, []]], { outages })
    return fold.state.nowMs
  }
}

test('time that two outages cover is left out once, and so is one that is reported again', () => {
  const timeAt = startClock()
  const outage = [1000, 5000, 'mysql']
  expect(timeAt(10_000, [2000, 3000, 'stall'], outage, [4000, 6000, 'stall'])).toBe(5000)
  expect(timeAt(11_000, outage)).toBe(6000)
})

test('the rest of an outage is left out by the next writer, who never knew of it', () => {
  const timeAt = startClock()
  expect(timeAt(2000, [1000, 5000, 'stall'])).toBe(1000)
  expect(timeAt(6000)).toBe(2000)
})

test('an outage across a scheduled start is left out only from the start on', () => {
  const timeAt = startClock({ startsAt: new Date(5000).toISOString() })
  expect(timeAt(8000, [1000, 6000, 'redis'])).toBe(2000)
})
