import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { connectRedis, type RedisClient } from '../../src/redis/connection.js'
import { Mutex } from '../../src/redis/mutex.js'
import { ReplyCache } from '../../src/redis/reply-cache.js'
import { createLogger } from '../../src/runtime/log.js'
import { Metrics } from '../../src/runtime/metrics.js'
import { Tasks } from '../../src/runtime/tasks.js'
import { uniqueId } from '../support/fleet.js'

const metrics = new Metrics()
let redis: RedisClient
let cache: ReplyCache

beforeAll(async () => {
  redis = await connectRedis({ redisUrl: process.env.TEST_REDIS_URL })
  cache = new ReplyCache(redis, new Mutex(redis, metrics, new Tasks(createLogger('error'))), 60_000)
})
afterAll(() => {
  redis.disconnect()
  metrics.stop()
})

/** Work that lasts until the test ends it. */
async function begin(name) {
  let settle: { resolve(reply: object): void; reject(error: Error): void }
  const reply = cache.once(
    name,
    () =>
      new Promise((resolve, reject) => {
        settle = { resolve, reject }
      }),
  )
  await vi.waitUntil(() => settle, 30_000)
  return { reply, ...settle }
}

test('duplicates wait for the holder of the lock, and take its reply without doing the work', async () => {
  const name = [uniqueId()]
  const first = await begin(name)
  const work = vi.fn(async () => ({ from: 'a duplicate' }))
  const duplicates = [1, 2, 3].map(() => cache.once(name, work))
  await redis.ping()
  first.resolve({ from: 'the first' })
  expect(await Promise.all([first.reply, ...duplicates])).toEqual(Array(4).fill({ from: 'the first' }))
  expect(work).not.toHaveBeenCalled()
})

test('a failure is not kept, and a waiting duplicate does the work', async () => {
  const name = [uniqueId()]
  const first = await begin(name)
  const duplicate = cache.once(name, async () => ({ from: 'a duplicate' }))
  first.reject(new Error('no shard'))
  await expect(first.reply).rejects.toThrow('no shard')
  expect(await duplicate).toEqual({ from: 'a duplicate' })
})
