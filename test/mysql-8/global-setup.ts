import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { symlink } from 'node:fs/promises'
import { delimiter, join, resolve } from 'node:path'
import { createConnection } from 'mysql2/promise'
import { startRedis } from '../../src/cli/stack/index.js'
import startSharedStores from '../support/global-setup.js'
import { scratchFolder } from '../support/stores.js'

const ADVICE = 'Set MYSQL_SERVER to the path of MySQL’s mysqld, or to the mysql:// URL of a scratch server.'
const TEST_DATABASE = /^test_[0-9a-f]{12}_\d+$/

/** Like the usual set-up, but on MySQL itself: it never falls back to MariaDB. */
export default function setup() {
  const server = process.env.MYSQL_SERVER || mysqldOnPath()
  return server.startsWith('mysql://') ? useRunning(server) : useProgram(resolve(server))
}

function mysqldOnPath() {
  const dirs = [...process.env.PATH.split(delimiter), '/usr/local/sbin', '/usr/sbin']
  const path = dirs.map((dir) => join(dir, 'mysqld')).find(existsSync)
  if (!path) throw new Error(`There is no mysqld on PATH. ${ADVICE}`)
  return path
}

function requireMysql(name, version) {
  const number = /\d+\.\d+\.\d+/.exec(version)?.[0]
  if (version.includes('MariaDB') || !(Number.parseInt(number, 10) >= 8)) {
    throw new Error(`${name} is not MySQL 8 or later, but ${version.trim()}. ${ADVICE}`)
  }
  console.log(`Testing on MySQL ${number}, at ${name}`)
}

async function useProgram(path) {
  if (!existsSync(path)) throw new Error(`There is no ${path}. ${ADVICE}`)
  requireMysql(path, execFileSync(path, ['--no-defaults', '--version'], { encoding: 'utf8' }))
  // First on PATH and alone in its folder, so that tests which start a server of their own get it too.
  const { dir, remove } = await scratchFolder()
  await symlink(path, join(dir, 'mysqld'))
  process.env.PATH = `${dir}${delimiter}${process.env.PATH}`
  const stop = await startSharedStores()
  return () => stop().finally(remove)
}

async function useRunning(url) {
  async function firstColumn(sql, values = []) {
    const connection = await createConnection({ uri: url, rowsAsArray: true })
    const [rows] = await connection.query(sql, values).finally(() => connection.end())
    return Array.isArray(rows) ? rows.map((row) => row[0]) : []
  }
  requireMysql(new URL(url).host, (await firstColumn('SELECT VERSION()'))[0])
  const before = await firstColumn('SHOW DATABASES')
  const { dir, remove } = await scratchFolder()
  const redis = await startRedis({ dir })
  process.env.TEST_REDIS_URL = redis.url
  process.env.TEST_MYSQL_URL = url
  return async () => {
    await redis.kill().finally(remove)
    for (const name of await firstColumn('SHOW DATABASES')) {
      if (TEST_DATABASE.test(name) && !before.includes(name)) await firstColumn('DROP DATABASE ??', [name])
    }
  }
}
