import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createConnection } from 'mysql2/promise'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { type MysqlServer, type RedisServer, startMysql, startRedis } from '../../src/cli/stack/index.js'
import { callRedis, startFight, until } from '../fleet/fight.js'
import { callsOn } from '../ledger/calls.js'
import { type Fleet, flatRaid, startFleet, uniqueId } from '../support/fleet.js'
import { scratchFolder } from '../support/stores.js'

const OUTAGE_MS = 8000
const SHARD_UP = 'lasthit_shard_up{shard="0"}'

const folder = await scratchFolder()
let redis: RedisServer
let mysql: MysqlServer
let fleet: Fleet
beforeAll(async () => {
  redis = await startRedis({ dir: join(folder.dir, 'redis') })
  mysql = await startMysql({ dir: join(folder.dir, 'mysql'), args: ['--log-bin=binlog', '--sync-binlog=1'] })
  fleet = await startFleet({
    stores: { redisUrl: redis.url, mysqlUrls: [await mysql.createDatabase('game')] },
  })
})
afterAll(async () => {
  await fleet.stop()
  await Promise.all([redis.kill(), mysql.kill()])
  await folder.remove()
})

const admin = (sql) => mysql.admin(sql)
const countConnections = async (where) =>
  (await admin(`SELECT id FROM information_schema.PROCESSLIST WHERE user = 'lasthit' AND ${where}`)).length
const readiness = async () => (await fleet.api('GET', '/readyz')).status
const gaugesThatAreDown = async () =>
  (await (await fetch(`${fleet.urlOf(0)}/metrics`)).text()).match(/^lasthit_\w+_up\S*(?= 0$)/gm) ?? []

/** Stops the writes under a fight and five calls a second, runs `meanwhile`, and lets them go on. */
async function checkOutage(gauge, reason, stop, resume, meanwhile = async () => {}) {
  const fight = await startFight(fleet, [0, 0])
  const calls = []
  const caller = setInterval(() => {
    calls.push(
      callsOn(fleet).grant(uniqueId('p'), 1),
      fleet.api('PUT', `/v1/battles/${uniqueId()}`, flatRaid()),
    )
  }, 400)
  onTestFinished(() => clearInterval(caller))
  fleet.logs.length = 0

  await stop()
  const stoppedAt = performance.now()
  try {
    await expect.poll(gaugesThatAreDown).toEqual([gauge])
    await expect.poll(readiness).toBe(503)
    await sleep(OUTAGE_MS)
    expect(await gaugesThatAreDown()).toEqual([gauge])
    await meanwhile()
  } finally {
    clearInterval(caller)
    await resume()
  }
  await until('the gauges', async () => (await gaugesThatAreDown()).length === 0)
  expect(await readiness()).toBe(200)
  await fight.goesOn()
  await fight.finish()

  const linesOf = (text) => fleet.logs.filter(({ msg }) => msg === text)
  expect(linesOf('a store takes no writes')).toMatchObject([{ reason: expect.stringMatching(reason) }])
  expect(linesOf('a store takes writes again')).toHaveLength(1)
  expect(fleet.logs.filter(({ level }) => level >= 50)).toEqual([])
  const warnings = fleet.logs.filter(({ level }) => level === 40)
  expect(warnings.length).toBeLessThan(3 + (performance.now() - stoppedAt) / 5000)
  expect((await Promise.all(calls)).filter(({ status }) => status >= 400 && status !== 503)).toEqual([])
}

test('a read-only shard is an outage', async () => {
  const readOnly = (value) => () => admin(`SET GLOBAL read_only = ${value}`)
  await checkOutage(SHARD_UP, /read.only/, readOnly('ON'), readOnly('OFF'))
})

const fillDisk = () =>
  admin(`CREATE TRIGGER game.no_space BEFORE INSERT ON game.lasthit_segments FOR EACH ROW
    SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'The table is full'`)
const freeDisk = () => admin('DROP TRIGGER game.no_space')

test('a shard that takes no new rows, as on a full disk, is an outage', async () => {
  await checkOutage(SHARD_UP, /is full/, fillDisk, freeDisk)
})

test('a full disk costs the player who waits on it no battle time', async () => {
  const id = await fleet.create()
  const ann = await fleet.join(id, 'ann')
  await fillDisk()
  const first = ann.act(1)
  await ann.next('waiting')
  await sleep(OUTAGE_MS / 2)
  await freeDisk()
  await first
  await ann.act(2)

  const { clock, createdAt } = await fleet.battle(id)
  expect(clock.timeMs).toBeLessThan(Date.now() - Date.parse(createdAt) - OUTAGE_MS / 4)
  await expect.poll(gaugesThatAreDown).toEqual([])
})

test('a full disk stops the clock of a battle that nobody is writing, though other nodes have met no error', async () => {
  const other = await fleet.addNode()
  onTestFinished(() => fleet.nodes.pop().close())
  const ann = await fleet.join(await fleet.create(), 'ann')
  const idle = await fleet.create(flatRaid({ durationMs: OUTAGE_MS }))
  await fillDisk()
  const first = ann.act(1)
  await sleep(OUTAGE_MS + 2000)
  await freeDisk()
  await first

  const bob = await fleet.join(idle, 'bob', { node: other })
  expect(await bob.act(1)).not.toHaveProperty('error')
  // A node that only met the full disk at the deadline would give back the last second.
  expect((await fleet.battle(idle)).clock.timeMs).toBeLessThan(OUTAGE_MS - 1000)
  expect(await fleet.everywhere(`SELECT 1 FROM lasthit_segments WHERE battle_id = ''`)).toEqual([])
  // Or every node would probe for space at every pulse, for good.
  await expect.poll(() => fleet.everywhere('SELECT 1 FROM lasthit_0_pulse WHERE out_of_space')).toEqual([])
  await expect.poll(gaugesThatAreDown).toEqual([])
})

test('a shard under a backup’s lock is an outage, in which the node keeps to its pool and leaves no statement waiting', async () => {
  const backup = await createConnection(mysql.adminUrl)
  onTestFinished(() => backup.end())
  const run = (sql) => () => backup.query(sql)
  const meanwhile = async () => {
    expect(await countConnections('time > 6')).toBe(0)
    expect(await countConnections('time > 0')).toBeLessThanOrEqual(16)
  }
  await checkOutage(SHARD_UP, /shard 0/, run('FLUSH TABLES WITH READ LOCK'), run('UNLOCK TABLES'), meanwhile)
})

test('a shard whose commits wait for a replica is an outage, in which the node keeps to its pool', async ({
  skip,
}) => {
  skip((await admin("SHOW VARIABLES LIKE 'rpl_semi_sync_master_enabled'")).length === 0)
  await admin('SET GLOBAL rpl_semi_sync_master_timeout = 120000')
  const waits = (value) => () => admin(`SET GLOBAL rpl_semi_sync_master_enabled = ${value}`)
  const meanwhile = async () => {
    await sleep(OUTAGE_MS)
    expect(await countConnections('time > 0')).toBeLessThanOrEqual(16)
    expect(await countConnections('time > 6')).toBeGreaterThan(8)
  }
  await checkOutage(SHARD_UP, /shard 0/, waits('ON'), waits('OFF'), meanwhile)
})

test('a Redis that is out of memory is an outage', async () => {
  const limit = (bytes) => () => callRedis(redis.url, 'CONFIG', 'SET', 'maxmemory', bytes)
  await checkOutage('lasthit_redis_up', /OOM/, limit(1), limit(0))
  await expect.poll(fleet.breaches).toEqual([])
})
