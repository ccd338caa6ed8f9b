import { Redis } from 'ioredis'
import { createConnection } from 'mysql2/promise'
import { expect, test } from 'vitest'
import { freshStores } from '../../support/stores.js'

test('each caller gets empty databases of its own, and a Redis that answers', async () => {
  const [first, second] = await Promise.all([freshStores(), freshStores({ shards: 3 })])
  const urls = [...first.mysqlUrls, ...second.mysqlUrls]
  expect(new Set(urls).size).toBe(5)
  for (const url of urls) {
    const connection = await createConnection(url)
    expect((await connection.query('SHOW TABLES'))[0]).toEqual([])
    await connection.query('CREATE TABLE mine (id INT PRIMARY KEY)')
    await connection.end()
  }
  const redis = new Redis(first.redisUrl)
  expect(await redis.ping()).toBe('PONG')
  redis.disconnect()
})
