import { expect, onTestFinished, test } from 'vitest'
import { connectRedis } from '../../src/redis/connection.js'
import { Mutex } from '../../src/redis/mutex.js'
import { createLogger } from '../../src/runtime/log.js'
import { Metrics } from '../../src/runtime/metrics.js'
import { Tasks } from '../../src/runtime/tasks.js'
import { uniqueId } from '../support/fleet.js'

test.each(['before', 'while'])(
  'Redis lost %s a mutex is held is an outage, not a wait or an expiry',
  async (when) => {
    const redis = await connectRedis({ redisUrl: process.env.TEST_REDIS_URL })
    const metrics = new Metrics()
    onTestFinished(() => metrics.stop())
    const logs = []
    const tasks = new Tasks(createLogger('info', { write: (line) => logs.push(JSON.parse(line)) }))
    if (when === 'before') redis.disconnect()
    const result = await new Mutex(redis, metrics, tasks).attempt(uniqueId(), 5000, async () => {
      redis.disconnect()
      return { done: true }
    })

    expect(result).toEqual(when === 'before' ? undefined : { done: true })
    expect(logs).toMatchObject([
      { msg: 'a mutex waits for a store', reason: expect.stringContaining('Redis') },
    ])
    expect(await metrics.render()).toMatch(
      /^lasthit_mutex_waits_total 0$.*^lasthit_mutex_expiries_total 0$/ms,
    )
  },
)
