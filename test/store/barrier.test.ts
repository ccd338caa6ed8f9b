import { createConnection } from 'mysql2/promise'
import { expect, onTestFinished, test } from 'vitest'
import { migrate } from '../../src/index.js'
import { barrier, Shard } from '../../src/store/mysql/shard.js'
import { freshStores } from '../support/stores.js'

test('reads go on while a transaction that holds the barrier stays open, as on a frozen node', async () => {
  const { mysqlUrls } = await freshStores({ shards: 1 })
  await migrate({ mysqlUrls })
  const shard = new Shard({ url: mysqlUrls[0], index: 0 })
  onTestFinished(() => shard.close())
  const read = () => shard.read((db) => db.selectFrom('lasthit_shard').select('id').executeTakeFirst())

  await shard.transaction(async (db) => {
    // Each call locks one row at random.
    for (let calls = 0; calls < 64; calls++) await barrier(db)
    expect(await Promise.all(Array.from({ length: 12 }, read))).toEqual(Array(12).fill({ id: 1 }))
  })
})

test('a statement that waits out a lock, as behind a frozen node, fails as unavailable and not as a fault', async () => {
  const { mysqlUrls } = await freshStores({ shards: 1 })
  await migrate({ mysqlUrls })
  const shard = new Shard({ url: mysqlUrls[0], index: 0 })
  onTestFinished(() => shard.close())
  const write = (db) => db.updateTable('lasthit_shard').set({ notice: null }).execute()

  await shard.transaction(async (db) => {
    await write(db)
    await expect(shard.use(write)).rejects.toMatchObject({ code: 'unavailable', errno: 1205 })
  })
})

test('the server ends a wait for a table’s lock, as behind a backup, before the node gives up on it', async () => {
  const { mysqlUrls } = await freshStores({ shards: 1 })
  const shard = new Shard({ url: mysqlUrls[0], index: 0 })
  const backup = await createConnection(mysqlUrls[0])
  onTestFinished(() => backup.end().then(() => shard.close()))
  await backup.query('CREATE TABLE numbers (id INT PRIMARY KEY)')
  await backup.query('LOCK TABLES numbers READ')
  const write = shard.use((db) => db.insertInto('numbers').values({ id: 1 }).execute(), 20_000)
  await expect(write).rejects.toMatchObject({ code: 'unavailable', errno: 1205 })
})
