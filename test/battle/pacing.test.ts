import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { SendScheduler } from '../../src/battle/connections/send-scheduler.js'
import { TickTimer } from '../../src/battle/connections/tick-timer.js'
import { CommitScheduler } from '../../src/battle/log/commit-scheduler.js'
import { Outbox } from '../../src/battle/log/outbox.js'
import { NodeLoad } from '../../src/battle/node-load.js'
import type { LoadReading } from '../../src/runtime/load-meter.js'
import { createLogger } from '../../src/runtime/log.js'
import { Metrics } from '../../src/runtime/metrics.js'
import { CALM, OVERLOADED } from '../support/load.js'

afterEach(() => {
  vi.useRealTimers()
  vi.restoreAllMocks()
})

function loadAfter(...spells: [reading: LoadReading, seconds: number, traffic?: object][]) {
  const metrics = new Metrics()
  metrics.stop()
  const load = new NodeLoad(metrics, createLogger('silent'))
  for (const [reading, seconds, traffic = { acks: 1000, joins: 5 }] of spells)
    for (let count = 0; count < seconds * 4; count++) Object.assign(load, traffic).take(reading)
  return load
}

describe('ticks', () => {
  beforeEach(() => void vi.useFakeTimers())

  /** In ten seconds of a battle that commits actions this often. */
  function ticksOf(tickMs, { load = loadAfter(), commitMs = 25 } = {}) {
    let ticks = 0
    const timer = new TickTimer(tickMs, load, () => {
      ticks++
      timer.onTick()
    })
    const commits = setInterval(() => timer.request({ withAcks: true, withJoins: false }), commitMs)
    vi.advanceTimersByTime(10_000)
    clearInterval(commits)
    timer.cancel()
    return ticks
  }

  test.for([
    [20, 10],
    [50, 3],
    [50, 26],
    [200, 9],
    [200, 101],
    [1000, 100],
  ])('come every %i ms on average, with a commit every %i', ([tickMs, commitMs]) => {
    expect(Math.abs(ticksOf(tickMs, { commitMs }) - 10_000 / tickMs)).toBeLessThanOrEqual(1)
  })

  test('thin to no fewer than five a second under load, and come back when it passes', () => {
    const load = loadAfter([OVERLOADED, 60])
    expect(ticksOf(50, { load })).toSatisfy((ticks) => ticks >= 50 && ticks < 60)
    expect(ticksOf(500, { load })).toBe(ticksOf(500))
    expect(ticksOf(50, { load: loadAfter([OVERLOADED, 60], [CALM, 4]) })).toBe(ticksOf(50))
  })

  test('do not thin for half a busy second, and do for a whole one', () => {
    expect(ticksOf(50, { load: loadAfter([OVERLOADED, 0.5]) })).toBe(ticksOf(50))
    expect(ticksOf(50, { load: loadAfter([OVERLOADED, 1]) })).toBeLessThan(ticksOf(90))
  })

  test('come early for a join, unless the last one is held for the outcome', () => {
    const onDue = vi.fn()
    const timer = new TickTimer(1000, loadAfter(), onDue)
    timer.onTick()
    timer.request({ withAcks: false, withJoins: false })
    timer.request({ withAcks: false, withJoins: true })
    vi.advanceTimersByTime(50)
    expect(onDue).toHaveBeenCalledTimes(1)
    timer.hold(750)
    timer.request({ withAcks: false, withJoins: true })
    vi.advanceTimersByTime(749)
    expect(onDue).toHaveBeenCalledTimes(1)
    vi.advanceTimersByTime(1)
    expect(onDue).toHaveBeenCalledTimes(2)
  })

  test.for([20, 50, 120, 200, 1000])(
    'of %i ms leave no action waiting over half of one, or 100 ms',
    (tickMs) => {
      const beat = new CommitScheduler().beatFor(tickMs)
      let longestMs = 0
      for (let battle = 0; battle < 20; battle++) {
        let askedAt = performance.now()
        const go = () => {
          longestMs = Math.max(longestMs, performance.now() - askedAt)
          setTimeout(() => {
            askedAt = performance.now()
            beat.request(go)
          }, 1)
        }
        beat.request(go)
      }
      vi.advanceTimersByTime(3000)
      const mostMs = Math.min(100, tickMs / 2)
      expect(longestMs).toSatisfy((ms) => ms > mostMs / 2 && ms <= mostMs)
    },
  )
})

describe('batches', () => {
  /** An outbox that cuts each batch as soon as it may, on a node so busy that a beat takes 25 ms. It is just past one. */
  function crowdedOutbox() {
    vi.useFakeTimers()
    const parts = { scheduler: new CommitScheduler(), nextSerial: () => 1 }
    const beat = parts.scheduler.beatFor(50)
    let beats = 0
    for (let battle = 0; battle < 5; battle++) {
      const go = () => {
        beats++
        setTimeout(() => beat.request(go), 1)
      }
      beat.request(go)
    }
    vi.advanceTimersByTime(2000)
    for (const before = beats; beats === before; ) vi.advanceTimersToNextTimer()
    const sent = []
    const outbox = new Outbox(parts, { definition: { tickMs: 50 } }, { stampAt: () => 0 }, () => {
      if (outbox.canCut) sent.push(outbox.cut().list)
      outbox.outstanding = null
    })
    return { outbox, sent }
  }

  test('go at once for a paid command, and its unused beat lets no later batch go early or get stuck', () => {
    const { outbox, sent } = crowdedOutbox()
    outbox.add('paid')
    outbox.hurry()
    vi.advanceTimersByTime(1)
    expect(sent).toEqual([['paid']])
    vi.advanceTimersByTime(25)
    outbox.add('free')
    expect(outbox.canCut).toBe(false)
    vi.advanceTimersByTime(25)
    expect(sent).toEqual([['paid'], ['free']])
  })

  test('share one timer, however often a battle asks for the same beat', () => {
    vi.useFakeTimers()
    const [beat, go] = [new CommitScheduler().beatFor(50), vi.fn()]
    for (let count = 0; count < 3; count++) beat.request(go)
    expect(vi.getTimerCount()).toBe(1)
    vi.runAllTimers()
    expect(go).toHaveBeenCalledTimes(1)
  })
})

describe('writing to sockets', () => {
  const turn = () => new Promise(setImmediate)

  /** Each write takes a tenth of a millisecond, on a clock that nothing else moves. */
  function sockets(count) {
    const [written, clock] = [[], { now: 0 }]
    vi.spyOn(performance, 'now').mockImplementation(() => clock.now)
    const all = Array.from({ length: count }, (_, index) => ({
      write() {
        clock.now += 0.1
        written.push(index)
      },
    }))
    return { all, written, clock, sends: new SendScheduler() }
  }

  test('lets an ack pass the ticks that are left, and then writes those in order', async () => {
    const { all, written, sends } = sockets(101)
    sends.sendInSlices(all.slice(0, 50))
    sends.sendInSlices(all.slice(50, 100))
    await turn()
    const before = written.length
    expect(before).toSatisfy((count) => count > 0 && count < 10)
    sends.sendFirst([all[100]])
    while (written.length < 101) await turn()
    expect(written.indexOf(100)).toBe(before)
    expect(written.filter((index) => index < 100)).toEqual([...Array(100).keys()])
  })

  test('writes an overdue tick whole, so that a crowded event loop does not starve it', async () => {
    const { all, written, clock, sends } = sockets(100)
    sends.sendInSlices(all)
    clock.now += 150
    await turn()
    expect(written).toHaveLength(100)
  })
})

describe('a node', () => {
  test('is full after five seconds of overload, until five have passed without', () => {
    expect(loadAfter([OVERLOADED, 4]).full).toBe(false)
    expect(loadAfter([OVERLOADED, 5]).full).toBe(true)
    expect(loadAfter([OVERLOADED, 60], [CALM, 4]).full).toBe(true)
    expect(loadAfter([OVERLOADED, 60], [CALM, 5]).full).toBe(false)
  })

  test.for<[string, LoadReading, object?]>([
    ['is frozen again and again', { busyShare: 1, cpuShare: 0.01, lateMs: 20_000 }],
    ['shares its core', { busyShare: 1, cpuShare: 0.5, lateMs: 300 }],
    ['has other threads at work', { busyShare: 0.6, cpuShare: 1.5, lateMs: 40 }],
    ['is flat out but prompt', { busyShare: 1, cpuShare: 1, lateMs: 2 }],
    ['takes in a crowd', OVERLOADED, { acks: 500, joins: 250 }],
    ['is busy with no player', OVERLOADED, { acks: 0, joins: 0 }],
  ])('is not full because it %s', ([, reading, traffic]) => {
    expect(loadAfter([reading, 60, traffic]).full).toBe(false)
  })
})
