// test/operations/upgrade.check.ts does the same with the release itself.
import { readFile } from 'node:fs/promises'
import { createConnection } from 'mysql2/promise'
import { expect, test } from 'vitest'
import { migrate, reshard } from '../../src/index.js'
import { freshStores } from '../support/stores.js'

async function ask(uri, text) {
  const connection = await createConnection({ uri, multipleStatements: true })
  return (await connection.query(text).finally(() => connection.end()))[0]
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
  const oldNode = await createConnection(mysqlUrls[1])
  await oldNode.query(`DO GET_LOCK(CONCAT('lasthit-in-use:', CONNECTION_ID()), 0)`)

  await expect(migrate({ mysqlUrls })).rejects.toMatchObject({
    code: 'shards_in_use',
    message: expect.stringContaining('is connected to MySQL shard 1'),
  })
  expect(await noticesOf(mysqlUrls)).toEqual([undefined, undefined])
  expect(await ask(mysqlUrls[0], 'SELECT name FROM lasthit_migrations')).toHaveLength(1)

  await oldNode.end()
  await migrate({ mysqlUrls })
  const closed = expect.stringContaining('migrated past Lasthit 0.1.0')
  expect(await noticesOf(mysqlUrls)).toEqual([closed, closed])
  await reshard({ mysqlUrls: three }, { action: 'apply', ignoreSilentNodes: true })
  expect(await noticesOf(three)).toEqual([closed, closed, closed])
})
