import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { StallTimer } from '../../src/battle/log/stall-timer.js'
import { StampClock } from '../../src/battle/log/stamp-clock.js'

let timer: StallTimer
beforeEach(() => {
  vi.useFakeTimers({ now: 100_000, toFake: ['Date', 'performance'] })
  timer = new StallTimer(new StampClock(performance.timeOrigin))
})
afterEach(() => vi.useRealTimers())

function waitForWrite(ms) {
  timer.onWaiting(performance.now())
  vi.advanceTimersByTime(ms)
  timer.onSegment(false)
}

test('a wait of half a second is no stall, unless a write failed in it', () => {
  waitForWrite(500)
  expect(timer.stallsAfter(0)).toEqual([])
  timer.onWaiting(performance.now())
  timer.onFailure()
  waitForWrite(100)
  expect(timer.stallsAfter(0)).toEqual([[99_500, 100_600, 'stall']])
})

test('a stall is dated back a second only once in ten, so a battle on a slow store still ends', () => {
  waitForWrite(600)
  expect(timer.stallsAfter(0)).toEqual([[99_000, 100_600, 'stall']])
  vi.advanceTimersByTime(400)
  waitForWrite(600)
  expect(timer.stallsAfter(0)).toEqual([[101_000, 101_600, 'stall']])
})

test('a stall during which others wrote to the log stops no clock', () => {
  waitForWrite(5000)
  expect(timer.stallsAfter(100_499)).toHaveLength(1)
  expect(timer.stallsAfter(100_500)).toEqual([])
})
