import { join } from 'node:path'
import { inspect } from 'node:util'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { freePort } from '../../src/cli/stack/free-port.js'
import { type MysqlServer, type RedisServer, startMysql, startRedis } from '../../src/cli/stack/index.js'
import { createServer } from '../../src/index.js'
import { createCertificates } from '../support/certificates.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { freshStores, scratchFolder } from '../support/stores.js'
import { callRedis, isRedis6, startFight, until } from './fight.js'

const WRONG = 'a-wrong-password'
const withPart = (url, part) => Object.assign(new URL(url), part).href
const cleanups = []
const folder = await scratchFolder()
// Not for "localhost", so that it is a wrong name for the same server.
const ours = await createCertificates('IP:127.0.0.1, DNS:store.test')
const theirs = await createCertificates()
let redis: RedisServer
let mysql: MysqlServer
let fleet: Fleet

beforeAll(async () => {
  const port = await freePort()
  redis = await startRedis({ dir: join(folder.dir, 'redis'), args: ours.redisArgs(port) })
  cleanups.push(() => redis.kill())
  mysql = await startMysql({ dir: join(folder.dir, 'mysql'), args: ours.mysqlArgs })
  cleanups.push(() => mysql.kill())
  const redisUrl = withPart(redis.url.replace('redis:', 'rediss:'), { port })
  const mysqlUrls = [withPart(await mysql.createDatabase('secure'), { search: '' })]
  const options = { redisCaFile: ours.caPath, mysqlCaFile: ours.caPath }
  fleet = await startFleet({ nodes: 2, stores: { redisUrl, mysqlUrls }, options })
  cleanups.push(fleet.stop)
})

afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup()
  await Promise.all([folder, ours, theirs].map(({ remove }) => remove()))
})

async function refusalOf(changes) {
  const error = await createServer({ ...fleet.settings, ...changes }).then(
    (node) => node.close().then(() => new Error('It started.')),
    (error) => error,
  )
  for (const secret of [WRONG, new URL(redis.url).password, new URL(mysql.url).password])
    expect(inspect(error)).not.toContain(secret)
  return `${error.code}: ${error.message}`
}

const redisWith = (part) => ({ redisUrl: withPart(fleet.settings.redisUrl, part) })
const mysqlWith = (part) => ({ mysqlUrls: [withPart(fleet.settings.mysqlUrls[0], part)] })

it('a fight runs over TLS to both stores, under a private authority', async () => {
  const fight = await startFight(fleet, [0, 1])
  await fight.goesOn()
  await fight.finish()
  const [{ Value }] = await mysql.admin("SHOW GLOBAL STATUS LIKE 'Ssl_finished_accepts'")
  expect(Number(Value)).toBeGreaterThan(0)
})

it.each([
  ['the URL asks for TLS', { search: 'ssl-mode=REQUIRED' }],
  ['the URL gives the name on the certificate', { hostname: 'localhost', search: 'tlsName=store.test' }],
  ['the URL asks for no check of the name', { hostname: 'localhost', search: 'ssl-mode=VERIFY_CA' }],
])('a node starts when %s, and the authority is given as text', async (_, part) => {
  const mysqlCaFile = ours.ca.replaceAll('\n', '\\n')
  expect(await refusalOf({ ...mysqlWith(part), mysqlCaFile })).toMatch('It started.')
})

describe('a node refuses to start, and says why with no password, given', () => {
  it.each([
    ['a wrong Redis password', () => redisWith({ password: WRONG }), /^store_denied: Redis.*WRONGPASS/],
    ['no Redis password', () => redisWith({ password: '' }), /^store_denied: Redis.*NOAUTH/],
    [
      'another authority for Redis',
      () => ({ redisCaFile: theirs.caPath }),
      /^store_denied: Redis.*certificate/,
    ],
    ['a name that is not on Redis’s certificate', () => redisWith({ hostname: 'localhost' }), /altnames/],
    ['a tlsName that is not on it', () => redisWith({ search: 'tlsName=other.test' }), /altnames/],
    ['an authority for a Redis without TLS', () => ({ redisUrl: redis.url }), /REDIS_CA_FILE.*rediss/],
    ['a key for an authority', () => ({ redisCaFile: ours.keyPath }), /REDIS_CA_FILE.*PEM/],
    ['a missing authority', () => ({ mysqlCaFile: `${ours.caPath}.gone` }), /MYSQL_CA_FILE.*ENOENT/],
    [
      'a wrong MySQL password',
      () => mysqlWith({ password: WRONG }),
      /^store_denied: MySQL shard 0.*Access denied/,
    ],
    [
      'another authority for MySQL',
      () => ({ mysqlCaFile: theirs.caPath }),
      /^store_denied: MySQL.*certificate/,
    ],
    [
      'only public authorities for MySQL',
      () => ({ mysqlCaFile: '', mysqlTls: true }),
      /^store_denied.*CA_FILE/,
    ],
    [
      'a URL that asks for TLS, and no authority',
      () => ({ ...mysqlWith({ search: 'ssl-mode=REQUIRED' }), mysqlCaFile: '' }),
      /^store_denied.*CA_FILE/,
    ],
    ['a tlsName that is not on MySQL’s', () => mysqlWith({ search: 'tlsName=other.test' }), /altnames/],
    [
      'another authority, with no check of the name',
      () => ({ ...mysqlWith({ search: 'ssl-mode=VERIFY_CA' }), mysqlCaFile: theirs.caPath }),
      /^store_denied: MySQL.*certificate/,
    ],
    [
      'a name that is not on MySQL’s certificate',
      () => mysqlWith({ hostname: 'localhost' }),
      /^store_denied.*altnames/,
    ],
  ])('%s', async (_, changes, message) => {
    expect(await refusalOf(changes())).toMatch(message)
  })

  it('a Redis user that may not publish', async () => {
    await callRedis(redis.url, 'ACL', 'SETUSER', 'mute', 'on', `>${WRONG}`, '~*', '+@all', '-publish')
    expect(await refusalOf(redisWith({ username: 'mute', password: WRONG }))).toMatch(/can't run|permission/)
  })

  it('a shard that does not flush at commit', async ({ onTestFinished }) => {
    await mysql.admin('SET GLOBAL innodb_flush_log_at_trx_commit = 2')
    onTestFinished(() => mysql.admin('SET GLOBAL innodb_flush_log_at_trx_commit = 1'))
    expect(await refusalOf({})).toMatch(/^not_durable.*Set innodb_flush_log_at_trx_commit = 1/)
  })

  it('a login that passes without TLS only while MySQL remembers it', async ({ skip }) => {
    const [{ version }] = await mysql.admin('SELECT VERSION() AS version')
    skip(version.includes('MariaDB'), 'MariaDB has no such login')
    expect(await refusalOf({ mysqlCaFile: '' })).toMatch(/^store_denied.*LASTHIT_MYSQL_TLS=true/)
  })

  it('a login that needs TLS, without it', async () => {
    await mysql.admin(`CREATE USER fresh@'127.0.0.1' IDENTIFIED BY '${WRONG}'`)
    await mysql.admin('SET GLOBAL require_secure_transport = ON')
    const refusal = await refusalOf({ ...mysqlWith({ username: 'fresh', password: WRONG }), mysqlCaFile: '' })
    // MariaDB 10 says only that access is denied.
    expect(refusal).toMatch(/^store_denied.*(LASTHIT_MYSQL_TLS=true|Access denied)/)
  })
})

it('a Redis user needs no more than the documented rules', async ({ skip }) => {
  skip(await isRedis6())
  const rules = '~lasthit:* allchannels +@all -@dangerous +info'
  await callRedis(redis.url, 'ACL', 'SETUSER', 'app', 'on', '>secret', ...rules.split(' '))
  const { redisUrl } = redisWith({ username: 'app', password: 'secret', search: 'tlsName=store.test' })
  const own = await startFleet({
    stores: { ...(await freshStores()), redisUrl },
    options: { redisCaFile: ours.caPath },
  })
  cleanups.push(own.stop)
  await (await startFight(own, [0])).finish()
  expect(await callRedis(redis.url, 'ACL', 'LOG').then((log) => inspect(log))).not.toContain("'app'")
})

describe.concurrent('a fight runs over TLS, and outlasts a restart, on', () => {
  async function startSecure(name, config, args = []) {
    const port = await freePort()
    const server = await startRedis({
      dir: join(folder.dir, name),
      password: 'secret',
      config,
      args: [...args, ...ours.redisArgs(port)],
    })
    cleanups.push(() => server.kill())
    return { server, port }
  }

  async function fightOn(redisUrl, server) {
    const stores = { ...(await freshStores()), redisUrl }
    const own = await startFleet({ stores, options: { redisCaFile: ours.caPath } })
    cleanups.push(own.stop)
    await expect(createServer({ ...own.settings, redisCaFile: theirs.caPath })).rejects.toThrow('certificate')
    const fight = await startFight(own, [0])
    await server.restart()
    await fight.goesOn()
    await until('the node to subscribe again', async () => {
      const kind = redisUrl.includes('+cluster') ? 'SHARDCHANNELS' : 'CHANNELS'
      return (await callRedis(server.url, 'PUBSUB', kind)).length > 0
    })
    await fight.finish()
  }

  it('Sentinel', async () => {
    const primary = await startSecure('primary', [])
    const config = [`sentinel monitor main 127.0.0.1 ${primary.port} 1`, 'sentinel auth-pass main secret']
    const { port } = await startSecure('sentinel', [...config, 'tls-replication yes'], ['--sentinel'])
    await fightOn(`rediss+sentinel://:secret@127.0.0.1:${port}/main?sentinelPassword=secret`, primary.server)
  })

  it('a Cluster', async ({ skip }) => {
    skip(await isRedis6())
    const config = ['cluster-enabled yes', 'tls-cluster yes', 'cluster-announce-ip 127.0.0.1']
    const { server, port } = await startSecure('cluster', [...config, `cluster-port ${await freePort()}`])
    await callRedis(server.url, 'CLUSTER', 'ADDSLOTSRANGE', 0, 16_383)
    await until('the slots', async () =>
      (await callRedis(server.url, 'CLUSTER', 'INFO')).includes('state:ok'),
    )
    await fightOn(`rediss+cluster://:secret@127.0.0.1:${port}`, server)
  })
})
