// test/operations/upgrade.check.ts does the same with the release itself.
import { readFile } from 'node:fs/promises'
import { createConnection } from 'mysql2/promise'
import { expect, onTestFinished, test } from 'vitest'
import { migrate, reshard } from '../../src/index.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

async function ask(uri, text) {
  const connection = await createConnection({ uri, multipleStatements: true })
  return (await connection.query(text).finally(() => connection.end()))[0]
}

async function connectOldNode(url) {
  const connection = await createConnection(url)
  await connection.query(`DO GET_LOCK(CONCAT('lasthit-in-use:', CONNECTION_ID()), 0)`)
  return connection
}

const noticesOf = (urls) =>
  Promise.all(
    urls.map(async (url) => (await ask(url, 'SELECT notice FROM lasthit_shard'))[0].notice?.toString()),
  )

test('migrate changes nothing while 0.1.0 is connected, and then closes every shard to it for good', async () => {
  const { mysqlUrls: three } = await freshStores({ shards: 3 })
  const mysqlUrls = three.slice(0, 2)
  for (const [shard, url] of mysqlUrls.entries())
    await ask(url, await readFile(new URL(`../format-1/stored/shard-${shard}.sql`, import.meta.url), 'utf8'))
  const oldNode = await connectOldNode(mysqlUrls[1])

  await expect(migrate({ mysqlUrls })).rejects.toMatchObject({
    code: 'shards_in_use',
    message: expect.stringContaining('is connected to MySQL shard 1'),
  })
  expect(await noticesOf(mysqlUrls)).toEqual([undefined, undefined])
  expect(await ask(mysqlUrls[0], 'SELECT name FROM lasthit_migrations')).toHaveLength(1)

  await oldNode.end()
  const proxy = await startProxy(mysqlUrls[0])
  onTestFinished(proxy.stop)
  const closing = proxy.hold('update `lasthit_shard` set `notice`')
  const overtaken = migrate({ mysqlUrls: [proxy.url, mysqlUrls[1]] })
  const notice = await closing
  const lastToGetIn = await connectOldNode(mysqlUrls[1])
  notice.release()
  await expect(overtaken).rejects.toMatchObject({ code: 'shards_in_use' })

  await lastToGetIn.end()
  await migrate({ mysqlUrls })
  const closed = expect.stringContaining('migrated past Lasthit 0.1.0')
  expect(await noticesOf(mysqlUrls)).toEqual([closed, closed])
  await reshard({ mysqlUrls: three }, { action: 'apply', ignoreSilentNodes: true })
  expect(await noticesOf(three)).toEqual([closed, closed, closed])
})
