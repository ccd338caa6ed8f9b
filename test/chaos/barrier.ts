import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { migrate } from '../../src/index.js'
import { privateStores } from '../support/stores.js'
import { type Patch, patchedBuild } from './patched-build.js'

export const NO_BARRIER: Patch = ['store/mysql/shard.js', 'await bump(db, 0);', ';']

const BATTLES = 6
const WARM_UP_MS = 150
const LONGEST_MS = 1000
const SMALL = '{"batches":[]}'
/** Half the largest segment. While the server writes these out, other commits wait, visible, in its memory. */
const LARGE = JSON.stringify({ batches: [], padding: 'x'.repeat(256 * 1024) })

/**
 * Kills a database with stock durability settings again and again, while the shipped code writes logs to it and
 * reads them back, by turns with and without the barrier. Counts the kills after which a segment was gone.
 */
export async function tryBarrier(kills: number, say: (line: string) => void) {
  const stack = await privateStores({ shards: 1 })
  const builds = { with: await patchedBuild([]), without: await patchedBuild([NO_BARRIER]) }
  const counts = { with: { read: 0, acknowledged: 0 }, without: { read: 0, acknowledged: 0 } }
  try {
    await migrate({ mysqlUrls: stack.mysqlUrls })
    const [server] = stack.mysqlServers
    const [{ version }] = await server.admin('SELECT VERSION() AS version')
    say(`Killing ${version} ${kills} times with the barrier and ${kills} times without.`)
    for (let kill = 1; kill <= kills; kill++) {
      for (const [name, { dist }] of Object.entries(builds)) {
        const lost = await killOnce(server, stack.mysqlUrls[0], dist)
        for (const how of ['read', 'acknowledged']) counts[name][how] += Number(lost[how])
      }
      if (kill % 10 === 0 && kill < kills)
        say(`  after ${kill}: ${counts.with.read} with, ${counts.without.read} without`)
    }
    return counts
  } finally {
    await Promise.all([stack.stop(), builds.with.remove(), builds.without.remove()])
  }
}

async function killOnce(server, url: string, dist: string) {
  const load = (file: string) => import(pathToFileURL(join(dist, file)).href)
  const { Shard } = await load('store/mysql/shard.js')
  const { readLog } = await load('battle/log/log-rows.js')
  const [writing, reading] = [new Shard({ url, index: 0 }), new Shard({ url, index: 0 })]
  const logs = Array.from({ length: BATTLES }, (_, index) => ({ id: `b${index}`, read: 0, acknowledged: 0 }))
  const startedAt = performance.now()
  let killed = false
  const kill = () => {
    if (!killed) process.kill(server.pid, 'SIGKILL')
    killed = true
  }

  async function write(log, body: string) {
    for (let position = 1; !killed; position++) {
      const row = { battle_id: log.id, position, body }
      await writing.use((db) => db.insertInto('lasthit_segments').values(row).execute())
      log.acknowledged = position
    }
  }
  async function read(log) {
    while (!killed) {
      for await (const { position } of readLog(reading, log.id, log.read)) log.read = position
      // The worst moment: a reader has a segment of whose commit the writer has not heard.
      if (log.read > log.acknowledged && performance.now() - startedAt > WARM_UP_MS) kill()
    }
  }
  const loops = [
    ...logs.flatMap((log) => [write(log, SMALL), read(log)]),
    ...['large-0', 'large-1'].map((id) => write({ id }, LARGE)),
  ].map((loop) =>
    loop.catch((error) => {
      if (!killed) throw error
    }),
  )
  await Promise.race([Promise.all(loops), sleep(LONGEST_MS)]).finally(kill)
  await Promise.all([...loops, server.kill()])
  await Promise.all([writing.close(), reading.close()])
  await server.restart()

  const table = `${new URL(url).pathname.slice(1)}.lasthit_segments`
  const rows = await server.admin(`SELECT battle_id, MAX(position) AS last FROM ${table} GROUP BY battle_id`)
  await server.admin(`TRUNCATE ${table}`)
  const lastOf = (id: string) => rows.find((row) => `${row.battle_id}` === id)?.last ?? 0
  const lost = (how: string) => logs.some((log) => log[how] > lastOf(log.id))
  return { read: lost('read'), acknowledged: lost('acknowledged') }
}
