import { expect, test } from 'vitest'
import { extend, sampleOf } from '../../src/protocol/chart.js'
import { ratesOf, seriesOf } from '../../src/web/battle/history.js'
import { duration, instant, percent, remaining } from '../../src/web/format.js'

test('damage per second follows a change of pace, however unevenly it was sampled', () => {
  const totalAt = (timeMs) => (timeMs <= 30_000 ? timeMs / 10 : 3000 + (timeMs - 30_000) / 2)
  const history = [0, 130, 9000, 30_000, 30_250, 47_000, 60_000].map((timeMs) => ({
    timeMs,
    values: [totalAt(timeMs)],
  }))
  const rates = ratesOf(history)
  const between = (from, to) =>
    new Set(rates.filter(({ timeMs }) => timeMs >= from && timeMs <= to).map(({ values }) => values[0]))
  expect(between(0, 30_000)).toEqual(new Set([100]))
  expect(between(32_000, 60_000)).toEqual(new Set([500]))
})

test('an hour of ticks leaves a bounded history that still covers the hour evenly', () => {
  let history = []
  for (let timeMs = 0; timeMs <= 3_600_000; timeMs += 1000) history = extend(history, { timeMs, numbers: {} })
  expect(history.length).toBeLessThanOrEqual(600)
  expect([history[0].timeMs, history.at(-1).timeMs]).toEqual([0, 3_600_000])
  expect(
    Math.max(...history.slice(1).map(({ timeMs }, index) => timeMs - history[index].timeMs)),
  ).toBeLessThan(15_000)
})

test('a generic chart keeps to its own field when another becomes a number', () => {
  const history = [
    { bonus: null, score: 5 },
    { bonus: 900, score: 6 },
  ].map((state, timeMs) => sampleOf({ timeMs, state }))
  expect(seriesOf(history, ['score']).map(({ values }) => values)).toEqual([[5], [6]])
  expect(seriesOf(history, ['bonus'])).toEqual([{ timeMs: 1, values: [900] }])
})

test('a line stays level through a quiet minute, and does not slope toward the hit that ends it', () => {
  const history = [0, 60_000].map((timeMs) => sampleOf({ timeMs, state: { hp: timeMs ? 0 : 9 } }))
  expect(seriesOf(history, ['hp'])[1]).toEqual({ timeMs: 59_500, values: [9] })
})

test('nothing alive shows 0%, and no countdown shows 0:00 early', () => {
  expect([percent(1, 1e15), percent(0, 9), percent(7, 100), percent(9, 9)]).toEqual([
    '1%',
    '0%',
    '7%',
    '100%',
  ])
  expect([remaining(1), remaining(0), duration(3_725_000), instant(61_007)]).toEqual([
    '0:01',
    '0:00',
    '1:02:05',
    '1:01.007',
  ])
})
