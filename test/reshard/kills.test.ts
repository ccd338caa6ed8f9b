import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, onTestFinished, test } from 'vitest'
import { createServer, reshard } from '../../src/index.js'
import { ShardMap } from '../../src/store/mysql/shard-map.js'
import { proxyShards } from '../guilds/support.js'
import { startFleet } from '../support/fleet.js'
import { BINARY, environmentOf, runCli } from '../support/node-process.js'
import { fleetWithSpares, movingId, ownedRows, seedBalances } from './support.js'

/** In the order of a run: the shard, and the statement just before which the command dies. */
const DEATHS = [
  [1, 'set `notice`'],
  [2, 'CREATE TABLE IF NOT EXISTS lasthit_ledger'],
  [0, /replace into.*"copying/],
  [0, /replace into.*"copying.*done.*lasthit_ledger/],
  [0, /replace into.*"removing/],
  [1, 'set `shard_count`'],
  [1, 'DELETE FROM `lasthit_ledger`'],
  [1, "set `notice` = 'it has been migrated"],
]

test('killed in every phase, the command lets no node start, and then finishes with every row in place', async () => {
  const { fleet, grown, stores } = await fleetWithSpares()
  await seedBalances(fleet, 300)
  await fleet.everywhere('CREATE TABLE pets (player_id VARCHAR(40) PRIMARY KEY)')
  await fleet.sql(1, 'INSERT INTO pets VALUES (?)', [movingId('p', 1)])
  const before = await ownedRows(grown.mysqlUrls)

  for (const [at, [shard, statement]] of DEATHS.entries()) {
    const behind = await proxyShards(grown.mysqlUrls)
    onTestFinished(behind.stop)
    const holding = behind.proxies[shard].hold(statement)
    // Only the first run names the table: the move remembers it.
    const args = [BINARY, 'reshard', '--apply', ...(at === 0 ? ['--table', 'pets'] : [])]
    const env = environmentOf({ mysqlUrls: behind.mysqlUrls })
    const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'inherit'] })
    const exit = once(child, 'exit')
    await Promise.race([holding, exit])
    child.kill('SIGKILL')
    expect(await exit, `${statement}`).toEqual([null, 'SIGKILL'])
    await behind.stop()
    for (const settings of [fleet.settings, grown])
      await expect(createServer(settings)).rejects.toThrow(/reshard/)
  }

  await expect(reshard(grown, { action: 'cancel' })).rejects.toMatchObject({ code: 'reshard_switched' })
  expect(await runCli(['reshard', '--apply'], grown)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/Done/),
  })
  const map = new ShardMap(3)
  expect(await ownedRows(grown.mysqlUrls)).toEqual(
    before.map((row) => ({ ...row, shard: map.indexOf(row.owner) })),
  )
  const next = await startFleet({ stores })
  onTestFinished(next.stop)
  expect(await next.everywhere('SELECT * FROM pets')).toMatchObject([{ shard: 2 }])
})
