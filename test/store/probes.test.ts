import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { createServer } from '../../src/index.js'
import { faultOfServer, risksOf } from '../../src/store/mysql/probes.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

describe('a node behind a proxy', () => {
  let fleet: Fleet
  beforeAll(async () => {
    fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
  })
  afterAll(() => fleet.stop())

  async function startThrough(edit) {
    const proxy = await startProxy(fleet.settings.mysqlUrls[0])
    onTestFinished(proxy.stop)
    proxy.rewriteRequests(edit)
    await (await createServer({ ...fleet.settings, mysqlUrls: [proxy.url] })).close()
  }

  test('starts if the proxy changes nothing', async () => {
    await expect(startThrough((request) => request)).resolves.toBeUndefined()
  })

  test('is refused if the proxy drops wait_timeout', async () => {
    const drop = (request) => request.replace(' wait_timeout = 5', ' autocommit   = 1')
    await expect(startThrough(drop)).rejects.toThrow(/shard 0.*ignores SET wait_timeout/)
  })

  test('is refused if the proxy forces CLIENT_FOUND_ROWS', async () => {
    // The login is the packet that names the driver, and its flags follow the four bytes of the header.
    const force = (request) =>
      request.includes('_client_name')
        ? request.slice(0, 4) + String.fromCharCode(request.charCodeAt(4) | 2) + request.slice(5)
        : request
    await expect(startThrough(force)).rejects.toThrow(/shard 0.*CLIENT_FOUND_ROWS/)
  })
})

test('MySQL before 8.0.30 is refused where XA would meet a binary log', () => {
  const fault = (version, binlog = 1, shards = 2) =>
    faultOfServer({ flush: 1, sync: 1, idleSeconds: 5, binlog, version }, shards)
  expect(fault('8.0.29-log')).toMatch(/8\.0\.30 or later/)
  const fine = [
    fault('8.0.30'),
    fault('8.4.2'),
    fault('10.11.19-MariaDB'),
    fault('8.0.29', 0),
    fault('8.0.29', 1, 1),
  ]
  expect(fine.filter(Boolean)).toEqual([])
})

test('Aurora with several shards is a risk, and so is replication that can lose a commit', () => {
  const semiSync = (timeout, point) => ({
    rpl_semi_sync_source_enabled: 'ON',
    rpl_semi_sync_source_timeout: timeout,
    rpl_semi_sync_source_wait_point: point,
  })
  expect(risksOf({ aurora_version: '3.08.0' }, 2)).toEqual([expect.stringContaining('XA on Aurora')])
  expect(risksOf(semiSync('10000', 'AFTER_COMMIT'), 1)).toEqual([
    expect.stringContaining('Raise rpl_semi_sync_source_timeout'),
    expect.stringContaining('AFTER_SYNC'),
  ])
  expect(risksOf({ aurora_version: '3.08.0', ...semiSync('4294967295', 'AFTER_SYNC') }, 1)).toEqual([])
})
