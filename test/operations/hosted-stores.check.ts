import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createConnection } from 'mysql2/promise'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { type MysqlServer, type RedisServer, startMysql, startRedis } from '../../src/cli/stack/index.js'
import { Shard } from '../../src/store/mysql/shard.js'
import { callsOn, playRaid } from '../ledger/calls.js'
import { createCertificates } from '../support/certificates.js'
import { paidInFull } from '../support/desk.js'
import { GEM, startFleet, uniqueId } from '../support/fleet.js'
import { runCli } from '../support/node-process.js'
import { scratchFolder } from '../support/stores.js'

const folder = await scratchFolder()
// As Cloud SQL makes them: no host's name at all.
const certificates = await createCertificates('', 'project:instance')
let redis: RedisServer
let mysql: MysqlServer

beforeAll(async () => {
  redis = await startRedis({ dir: join(folder.dir, 'redis'), config: ['rename-command INFO ""'] })
  mysql = await startMysql({ dir: join(folder.dir, 'mysql'), args: certificates.mysqlArgs })
})
afterAll(async () => {
  await Promise.all([redis.kill(), mysql.kill()])
  await Promise.all([folder.remove(), certificates.remove()])
})

async function fleetOn({ search = undefined, ...more } = {}) {
  const url = new URL(await mysql.createDatabase(uniqueId('db')))
  url.search = search ?? url.search
  const fleet = await startFleet({ stores: { redisUrl: redis.url, mysqlUrls: [url.href] }, ...more })
  onTestFinished(fleet.stop)
  return fleet
}

async function setGlobal(name, value) {
  const [{ before }] = await mysql.admin(`SELECT @@GLOBAL.${name} AS \`before\``)
  await mysql.admin(`SET GLOBAL ${name} = ?`, [value])
  onTestFinished(() => mysql.admin(`SET GLOBAL ${name} = ?`, [before]))
}

const statusOf = async (name) => Number((await mysql.admin('SHOW GLOBAL STATUS LIKE ?', [name]))[0].Value)

test('a raid is paid on a Redis without INFO, and a MySQL whose certificate names project:instance', async () => {
  const options = { mysqlCaFile: certificates.caPath }
  await expect(fleetOn({ options })).rejects.toThrow(/tlsName/)
  await expect(fleetOn({ search: 'tlsName=project:other', options })).rejects.toThrow(/not for project:other/)
  const fleet = await fleetOn({ search: 'tlsName=project:instance', options })
  await playRaid(fleet, undefined, { ann: 5 })
  expect(await fleet.inventory('ann')).toEqual([GEM])
  // Later connections may resume a TLS session.
  const grants = Array.from({ length: 30 }, () => callsOn(fleet).grant(uniqueId('p'), 1))
  expect((await Promise.all(grants)).filter(({ status }) => status !== 200)).toEqual([])
})

test('connections end gracefully, when they are idle and when the pool closes', async () => {
  const shard = new Shard({ url: await mysql.createDatabase('idle'), index: 0 })
  const allGone = () => expect.poll(() => statusOf('Threads_connected'), { interval: 500 }).toBe(1)
  await allGone()
  const before = await statusOf('Aborted_clients')
  await shard.ping()
  await allGone()
  await shard.ping()
  await shard.close()
  await allGone()
  expect(await statusOf('Aborted_clients')).toBe(before)
})

test('an idle node ends its spare connections gracefully, and the rest when it stops', async () => {
  const connected = () => expect.poll(() => statusOf('Threads_connected'), { interval: 500 })
  await connected().toBe(1)
  const before = await statusOf('Aborted_clients')
  const fleet = await fleetOn()
  await Promise.all(Array.from({ length: 30 }, () => callsOn(fleet).grant(uniqueId('p'), 1)))
  await connected().toBeLessThan(6)
  await fleet.stop()
  await connected().toBe(1)
  expect(await statusOf('Aborted_clients')).toBe(before)
})

test('at max_connections, grants queue on the connections that are open', async () => {
  const fleet = await fleetOn()
  const refusedBefore = await statusOf('Connection_errors_max_connections')
  await setGlobal('max_connections', 10)
  const others = await Promise.all(Array.from({ length: 6 }, () => createConnection(mysql.url)))
  const statuses = new Set()
  for (let round = 0; round < 4; round++) {
    const grants = Array.from({ length: 30 }, () => callsOn(fleet).grant(uniqueId('p'), 1))
    for (const { status } of await Promise.all(grants)) statuses.add(status)
    await sleep(400)
  }
  await Promise.all(others.map((connection) => connection.end()))
  expect([...statuses]).toEqual([200])
  expect(await statusOf('Connection_errors_max_connections')).toBeGreaterThan(refusedBefore)
})

test('audit, explain and replay work on a read-only server, for a user that may only read', async () => {
  const fleet = await fleetOn()
  await fleet.api('PUT', '/v1/guilds/red', { name: 'Red' })
  await fleet.api('PUT', '/v1/guilds/red/members/ann')
  const battle = await playRaid(fleet, 'cup', { ann: 5 })
  await paidInFull(fleet, battle)
  await fleet.stop()
  await mysql.admin("CREATE USER reader@'127.0.0.1' IDENTIFIED BY 'secret'")
  await mysql.admin("GRANT SELECT ON *.* TO reader@'127.0.0.1'")
  await setGlobal('innodb_flush_log_at_trx_commit', 2)
  await setGlobal('read_only', 1)
  const url = Object.assign(new URL(fleet.settings.mysqlUrls[0]), { username: 'reader', password: 'secret' })
  const run = (...args) => runCli(args, { mysqlUrls: [url.href] })

  expect(await run('audit')).toMatchObject({ status: 0, stdout: expect.stringMatching(/clean.*outcomes: 1/) })
  expect(await run('explain', '--player', 'ann')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/: paid/),
  })
  expect(await run('replay', battle)).toMatchObject({ status: 0, stderr: '' })
  await mysql.admin('DELETE FROM ??.lasthit_guild_members', [url.pathname.slice(1)])
  expect((await run('audit')).stdout).toMatch(/read-only\. A replica that lags.*does not list them/s)
})

test('a node warns of semi-synchronous replication that turns asynchronous', async ({ skip }) => {
  skip((await mysql.admin("SHOW VARIABLES LIKE 'rpl_semi_sync_master_enabled'")).length === 0)
  await setGlobal('rpl_semi_sync_master_enabled', 1)
  const reasons = (await fleetOn()).logs.map(({ reason }) => reason)
  expect(reasons).toContainEqual(expect.stringContaining('asynchronous after 10000 ms'))
})
