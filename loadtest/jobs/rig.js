import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { createConnection } from 'mysql2/promise'
import { chunksOf } from '../../dist/store/mysql/chunks.js'
import { ShardMap } from '../../dist/store/mysql/shard-map.js'
import { LASTHIT_SERVE, startServer } from '../local/server.js'

const CONFIG = fileURLToPath(new URL('config.js', import.meta.url))
const GIVE_UP_MS = 30_000
const ROWS_PER_INSERT = 1000

export const HOUR_MS = 3_600_000

/** Runs `measure` with empty stores, one new node, and a connection to each shard. */
export async function withRig(stores, measure) {
  const { settings, dir } = stores
  await stores.wipeRedis()
  await stores.emptyShards()
  const server = await startServer([...LASTHIT_SERVE, '--config', CONFIG], settings, {
    cwd: dir,
    logDir: dir,
  })
  const shards = await Promise.all(settings.mysqlUrls.map((url) => createConnection(url)))
  const map = new ShardMap(shards.length)
  const query = async (owner, text, values) => (await shards[map.indexOf(owner)].query(text, values))[0]

  async function create(id, request) {
    const response = await fetch(`${server.url}/v1/battles/${id}`, {
      method: 'PUT',
      headers: { authorization: `Bearer ${settings.apiKey}`, 'content-type': 'application/json' },
      body: JSON.stringify(request),
    })
    if (!response.ok) throw new Error(`Creating ${id} gave ${response.status}: ${await response.text()}`)
  }

  /** Creates one battle through the API and copies its rows, which takes seconds where the API would take minutes. */
  async function createMany(name, count, request) {
    await create(name, request)
    const ids = Array.from({ length: count - 1 }, (_, n) => `${name}-${n}`)
    const battles = await query(name, 'SELECT * FROM lasthit_battles WHERE id = ?', [name])
    const jobs = await query(name, 'SELECT * FROM lasthit_jobs WHERE owner_id = ?', [name])
    const definition = JSON.parse(battles[0].definition)
    const tables = [
      ['lasthit_battles', battles, (id) => ({ id, definition: JSON.stringify({ ...definition, id }) })],
      ['lasthit_jobs', jobs, (id) => ({ owner_id: id })],
    ]
    for (const [index, shard] of shards.entries()) {
      const owned = ids.filter((id) => map.indexOf(id) === index)
      for (const chunk of chunksOf(owned, ROWS_PER_INSERT)) {
        for (const [table, rows, changes] of tables) {
          const copies = chunk.flatMap((id) => rows.map((row) => Object.values({ ...row, ...changes(id) })))
          await shard.query('INSERT INTO ?? (??) VALUES ?', [table, Object.keys(rows[0]), copies])
        }
      }
    }
  }

  async function count(table, where = 'TRUE') {
    const counts = shards.map((shard) => shard.query(`SELECT COUNT(*) AS n FROM ${table} WHERE ${where}`))
    return (await Promise.all(counts)).reduce((sum, [[{ n }]]) => sum + n, 0)
  }

  try {
    return await measure({ query, count, create, createMany })
  } finally {
    await Promise.all(shards.map((shard) => shard.end()))
    await server.stop()
  }
}

/** The seconds from `since` until `done` holds, or infinity if it does not for a long time. */
export async function secondsUntil(since, done) {
  while (!(await done())) {
    if (Date.now() - since > GIVE_UP_MS) return Number.POSITIVE_INFINITY
    await sleep(20)
  }
  return (Date.now() - since) / 1000
}
