import { sql } from 'kysely'
import { expect, onTestFinished, test } from 'vitest'
import { isConflict } from '../../src/store/mysql/errors.js'
import { Shard } from '../../src/store/mysql/shard.js'
import { freshStores } from '../support/stores.js'

async function openShards(count) {
  const [url] = (await freshStores({ shards: 1 })).mysqlUrls
  const shards = Array.from({ length: count }, (_, index) => new Shard({ url, index }))
  onTestFinished(async () => void (await Promise.all(shards.map((shard) => shard.close()))))
  return shards
}

const raise = (errno) => (db) => sql`SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = ${sql.lit(errno)}`.execute(db)

test.each([
  ['a deadlock', 1213, 'unavailable', 'keeps'],
  ['a read-only server', 1290, 'unavailable', 'replaces'],
  ['a duplicate key', 1062, 'ER_DUP_ENTRY', 'keeps'],
])('%s (%i) fails as %s, and the pool %s the connection', async (_, errno, code, fate) => {
  const [shard] = await openShards(1)
  const threadId = () => shard.use(async (_db, connection) => connection.threadId)
  const before = await threadId()
  await expect(shard.use(raise(errno))).rejects.toMatchObject({ code, errno })
  expect((await threadId()) === before ? 'keeps' : 'replaces').toBe(fate)
})

test('a conflict on a shard that the work used names that shard alone, and can be tried again', async () => {
  const [outer, inner] = await openShards(2)
  const error = await outer.use(() => inner.use(raise(1213))).catch((error) => error)
  expect(error.message.match(/shard \d/g)).toEqual(['shard 1'])
  expect(isConflict(error)).toBe(true)
})

test('a transaction that deadlocks every time is tried four times, and fails as unavailable', async () => {
  const [shard] = await openShards(1)
  let tries = 0
  const failing = shard.transaction((db) => {
    tries++
    return raise(1213)(db)
  })
  await expect(failing).rejects.toMatchObject({ code: 'unavailable' })
  expect(tries).toBe(4)
})

test('a connection that missed a row sees it once another node has created it, even in a transaction', async () => {
  const [reader, writer] = await openShards(2)
  await writer.use((db) => sql`CREATE TABLE things (id INT PRIMARY KEY)`.execute(db))
  const look = async (db) => (await sql`SELECT id FROM things`.execute(db)).rows
  await reader.transaction(async (db) => {
    expect(await look(db)).toEqual([])
    await writer.use((other) => sql`INSERT INTO things VALUES (1)`.execute(other))
    expect(await look(db)).toEqual([{ id: 1 }])
  })
})
