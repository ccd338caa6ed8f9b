import { readFile } from 'node:fs/promises'
import { createConnection } from 'mysql2/promise'
import { expect, test } from 'vitest'
import { migrate } from '../../src/index.js'
import { startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

/** The last statement of each run is carried out, and the run never hears of it. */
const CRASHES = [
  /INSERT INTO lasthit_jobs.*'pay' AS what/s,
  /INSERT INTO lasthit_jobs.*lasthit_unranked/s,
  'DROP TABLE IF EXISTS lasthit_unranked',
  'DROP COLUMN sweep_at',
  'DROP COLUMN notify_at',
]

async function storesOfRelease() {
  const stores = await freshStores()
  for (const [shard, uri] of stores.mysqlUrls.entries()) {
    const connection = await createConnection({ uri, multipleStatements: true })
    const dump = await readFile(new URL(`../format-1/stored/shard-${shard}.sql`, import.meta.url), 'utf8')
    await connection.query(dump).finally(() => connection.end())
  }
  return stores
}

async function afterMigration(stores) {
  const fleet = await startFleet({ nodes: 0, stores })
  return {
    jobs: await fleet.everywhere('SELECT * FROM lasthit_jobs ORDER BY owner_id, kind, job_key'),
    columns: await fleet.everywhere(`SELECT table_name, column_name FROM information_schema.columns
      WHERE table_schema = DATABASE() ORDER BY 1, 2`),
  }
}

test('moves 0.1.0’s pending work into the same jobs however often the migration crashes', async (context) => {
  const [smooth, crashing] = await Promise.all([storesOfRelease(), storesOfRelease()])
  const proxy = await startProxy(crashing.mysqlUrls[0])
  context.onTestFinished(proxy.stop)
  for (const statement of CRASHES) {
    const crash = proxy.hold(statement).then((held) => held.dropReply())
    await expect(migrate({ mysqlUrls: crashing.mysqlUrls.with(0, proxy.url) })).rejects.toThrow()
    await crash
  }
  const expected = await afterMigration(smooth)
  expect(expected.jobs.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(['deadline', 'pay', 'webhook']),
  )
  expect(await afterMigration(crashing)).toEqual(expected)
})
