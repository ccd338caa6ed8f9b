import { cp, mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Redis } from 'ioredis'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { type Stack, startMysql, startRedis, startStack } from '../../../src/cli/stack/index.js'
import { freshStores, scratchFolder } from '../../support/stores.js'
import { liveProcesses, processesOf, query, stoppedAfterTest, testFolder } from './support.js'

async function ask(url: string, command: string, ...args: string[]) {
  const redis = new Redis(url, { retryStrategy: null, enableReadyCheck: false, protocol: 2 })
  return redis.call(command, ...args).finally(() => redis.disconnect())
}

describe('a running stack, in a long path with spaces', () => {
  let scratch: Awaited<ReturnType<typeof scratchFolder>>
  let dir: string
  let stack: Stack
  const pids = () => [stack.redis.pid, stack.mysqlServers[0].pid]

  beforeAll(async () => {
    scratch = await scratchFolder()
    dir = join(scratch.dir, `it's "my": $game`, 'long name '.repeat(20), 'ボス')
    stack = await startStack({ dir })
  })
  afterAll(async () => {
    await stack.stop()
    await scratch.remove()
  })

  test('lets nobody in without a password', async () => {
    const [{ port, admin }] = stack.mysqlServers
    await expect(ask(`redis://127.0.0.1:${stack.redis.port}`, 'PING')).rejects.toThrow('NOAUTH')
    const accounts = await admin('SELECT User AS name FROM mysql.user')
    for (const name of ['root', 'anyone', '', ...accounts.map((account) => account.name)]) {
      await expect(query(`mysql://${name}@127.0.0.1:${port}?allowPublicKeyRetrieval=true`)).rejects.toThrow(
        'Access denied',
      )
    }
  })

  test('listens on loopback only', async () => {
    expect(await ask(stack.redisUrl, 'CONFIG', 'GET', 'bind')).toEqual(['bind', '127.0.0.1'])
    expect(await query(stack.mysqlUrls[0], 'SELECT @@bind_address AS at')).toEqual([{ at: '127.0.0.1' }])
  })

  test('keeps secrets out of argument lists and from other users', async () => {
    const urls = [stack.redisUrl, stack.mysqlUrls[0], stack.mysqlServers[0].adminUrl]
    const secrets = [stack.tokenSecret, stack.apiKey, ...urls.map((url) => new URL(url).password)]
    const visible = processesOf(pids()).map(({ args }) => args)
    expect(new Set(secrets).size).toBe(5)
    expect(visible).toHaveLength(4)
    for (const secret of secrets) expect(visible.join()).not.toContain(secret)
    for (const file of ['token-secret', 'api-key', 'redis/redis.conf', 'mysql-0/accounts.sql']) {
      expect((await stat(join(dir, file))).mode & 0o777).toBe(0o600)
    }
  })

  test('flushes at each commit, with no binary log', async () => {
    const settings = 'SELECT @@innodb_flush_log_at_trx_commit AS flush, @@log_bin AS binlog'
    expect(await query(stack.mysqlUrls[0], settings)).toEqual([{ flush: 1, binlog: 0 }])
  })

  test('holds the application to read_only', async () => {
    const [{ admin, url }] = stack.mysqlServers
    await admin('SET GLOBAL read_only = ON')
    await expect(query(url, 'CREATE DATABASE mine')).rejects.toMatchObject({ errno: 1290 })
    await admin('SET GLOBAL read_only = OFF')
    await query(url, 'CREATE DATABASE mine')
  })

  test('refuses a second start on its folder and carries on', async () => {
    const before = pids()
    await expect(startStack({ dir })).rejects.toThrow(`${dir} is in use by another local stack`)
    await expect(startMysql({ dir: join(dir, 'mysql-0') })).rejects.toThrow('in use by another server')
    expect(processesOf(before)).toHaveLength(4)
  })

  test('is not disturbed by a start on a copy of its folder', async () => {
    const copy = await testFolder()
    await cp(join(dir, 'redis'), join(copy, 'redis'), { recursive: true })
    await stoppedAfterTest(startStack({ dir: copy }))
    expect(await ask(stack.redisUrl, 'PING')).toBe('PONG')
  })

  test('brings killed servers back at the same URLs, MySQL with its data and Redis empty', async () => {
    await query(stack.mysqlUrls[1], 'CREATE TABLE kept (id INT)', 'INSERT INTO kept VALUES (7)')
    await ask(stack.redisUrl, 'SET', 'lost', '1')
    await stack.mysqlServers[0].kill()
    await expect(query(stack.mysqlUrls[1])).rejects.toThrow('ECONNREFUSED')
    await Promise.all([stack.mysqlServers[0].restart(), stack.redis.restart()])
    expect(await query(stack.mysqlUrls[1], 'SELECT id FROM kept')).toEqual([{ id: 7 }])
    expect(await ask(stack.redisUrl, 'DBSIZE')).toBe(0)
  })

  test('stops whole though a server is frozen, and starts again with its data and secrets', async () => {
    await query(stack.mysqlUrls[0], 'CREATE TABLE saved (id INT)', 'INSERT INTO saved VALUES (8)')
    const { tokenSecret, apiKey } = stack
    process.kill(stack.redis.pid, 'SIGSTOP')
    await Promise.all([stack.stop(), stack.stop()])
    await expect.poll(() => processesOf(pids())).toEqual([])
    stack = await startStack({ dir })
    expect(stack).toMatchObject({ tokenSecret, apiKey })
    expect(await query(stack.mysqlUrls[0], 'SELECT id FROM saved')).toEqual([{ id: 8 }])
  })
})

test('with a server per shard, killing one leaves the other shard up', async () => {
  const stack = await stoppedAfterTest(startStack({ dir: await testFolder(), serverPerShard: true }))
  await stack.mysqlServers[0].kill()
  await expect(query(stack.mysqlUrls[0])).rejects.toThrow('ECONNREFUSED')
  expect(await query(stack.mysqlUrls[1], 'SELECT DATABASE() AS name')).toEqual([{ name: 'lasthit_1' }])
})

test('a server that cannot start is reported in its own words', async () => {
  const starting = startRedis({ dir: await testFolder(), args: ['--no-such-setting', '1'] })
  await expect(starting).rejects.toThrow(/did not start.*server\.log.*no-such-setting/s)
})

test('a failed start stops what had started and frees the folder', async () => {
  const dir = await testFolder()
  await writeFile(join(dir, 'mysql-0'), 'not a folder')
  await expect(startStack({ dir })).rejects.toThrow('mysql-0')
  const redisPid = Number(await readFile(join(dir, 'redis/server.lock'), 'utf8'))
  expect(liveProcesses().map(({ pid }) => pid)).not.toContain(redisPid)
  await expect(startStack({ dir })).rejects.toThrow('mysql-0')
})

test('data made by the other of MariaDB and MySQL is refused untouched', async () => {
  const dir = await testFolder()
  const [{ version }] = await query(
    (await freshStores({ shards: 1 })).mysqlUrls[0],
    'SELECT VERSION() AS version',
  )
  const othersFile = version.includes('MariaDB') ? 'mysql.ibd' : 'aria_log_control'
  await mkdir(join(dir, 'data'))
  await writeFile(join(dir, 'data', othersFile), '')
  await expect(startMysql({ dir })).rejects.toThrow(/was made by .* first on PATH/)
  expect(await readdir(join(dir, 'data'))).toEqual([othersFile])
})

test('the longest path allowed holds tables, and a longer one is refused', async () => {
  const parent = join(await testFolder(), 'a'.repeat(200))
  const dir = `${parent}/`.padEnd(360, 'b')
  await expect(startMysql({ dir: `${dir}b` })).rejects.toThrow('over 360 bytes')
  const server = await stoppedAfterTest(startMysql({ dir }))
  const url = await server.createDatabase('lasthit_63')
  const table = 't'.repeat(64)
  expect(await query(url, `CREATE TABLE ${table} (id INT)`, `SELECT * FROM ${table}`)).toEqual([])
})

test('a damaged secret is named, not replaced', async () => {
  const dir = await testFolder()
  await writeFile(join(dir, 'token-secret'), 'short')
  await expect(startStack({ dir })).rejects.toThrow('token-secret must hold 32 or more')
  expect(await readFile(join(dir, 'token-secret'), 'utf8')).toBe('short')
})

test.each([0, 1.5, 65])('refuses %s shards', async (shards) => {
  await expect(startStack({ dir: await testFolder(), shards })).rejects.toThrow('1 to 64 shards')
})
