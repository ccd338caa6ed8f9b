// Times the pairing of a large league and the close of a large event, and the same at a tenth of the size.
import { setTimeout as sleep } from 'node:timers/promises'
import { Command } from 'commander'
import { chunksOf } from '../../src/store/mysql/chunks.js'
import { API_KEY, startFleet } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'
import { privateStores } from '../support/stores.js'
import { iso, seedScores } from './support.js'

const [GUILDS, MEMBERS, PLAYERS] = [2000, 50, 200_000]
const TARGETS_MS = { pairMs: 60_000, closeMs: 120_000 }
const MAX_GROWTH = 12
/** A node whose memory grew with the event would die of this. */
const HEAP_MIB = 128
const GIVE_UP_MS = 600_000
const LEAD_MS = 3_600_000
const ROWS_PER_INSERT = 5000

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130))

async function seedGuilds(fleet, guilds: string[]) {
  const insert = async (table: string, rows: unknown[][]) => {
    for (const shard of fleet.settings.mysqlUrls.keys()) {
      for (const chunk of chunksOf(
        rows.filter(([id]) => fleet.shardOf(id) === shard),
        ROWS_PER_INSERT,
      ))
        await fleet.sql(shard, `INSERT INTO lasthit_${table} VALUES ?`, [chunk])
    }
  }
  const seats = guilds.flatMap((guild) =>
    Array.from({ length: MEMBERS }, (_, at) => [guild, `${guild}-${at}`, 1]),
  )
  await insert(
    'guilds',
    guilds.map((guild) => [guild, null, 1]),
  )
  await insert('guild_members', seats)
  await insert(
    'guild_pointers',
    seats.map(([guild, player]) => [player, guild]),
  )
}

async function measure(scale: number) {
  const [guildCount, playerCount] = [2 * Math.ceil((GUILDS * scale) / 2), Math.ceil(PLAYERS * scale)]
  const stores = await privateStores()
  const fleet = await startFleet({
    nodes: 0,
    stores: { redisUrl: stores.redisUrl, mysqlUrls: stores.mysqlUrls },
  })
  const guilds = Array.from({ length: guildCount }, (_, at) => `guild-${at}`)
  await seedGuilds(fleet, guilds)
  const totals = Array.from({ length: playerCount }, (_, at): [string, number] => [
    `p${at}`,
    1 + ((at * 7919) % 100_003),
  ])
  for (const chunk of chunksOf(totals, ROWS_PER_INSERT)) await seedScores(fleet, 'cup', chunk)
  const node = await spawnNode(fleet.settings, { nodeArgs: [`--max-old-space-size=${HEAP_MIB}`] })
  let peakMib = 0

  /** From `from` until `path` gives a reply for which `isDone` holds. */
  async function time(event: string, definition: object, from: number, path: string, isDone) {
    const put = await fleet.api('PUT', `/v1/events/${event}`, definition, { node })
    if (put.status !== 201) throw new Error(JSON.stringify(put.body))
    while (!isDone((await fleet.api('GET', `/v1/events/${event}${path}`, undefined, { node })).body)) {
      if (Date.now() - from > GIVE_UP_MS) throw new Error(`${event} is not done after ${GIVE_UP_MS} ms`)
      const metrics = await fetch(`${node.url}/metrics`, { headers: { authorization: `Bearer ${API_KEY}` } })
      const [, bytes] = /^lasthit_resident_memory_bytes (\d+)/m.exec(await metrics.text())
      peakMib = Math.max(peakMib, Math.round(Number(bytes) / 2 ** 20))
      await sleep(200)
    }
    return Date.now() - from
  }
  async function expectRows(from: string, expected: number) {
    const found = (await fleet.everywhere(`SELECT COUNT(*) AS n FROM ${from}`)).reduce(
      (sum, { n }) => sum + n,
      0,
    )
    if (found !== expected) throw new Error(`${from} has ${found} rows, and should have ${expected}`)
  }

  try {
    const now = Date.now()
    const league = {
      guilds,
      rounds: [iso(now + LEAD_MS)],
      rosterLeadMs: LEAD_MS,
      battle: { rules: 'guild-war' },
    }
    const pairMs = await time(
      'league',
      { closesAt: iso(now + 2 * LEAD_MS), league },
      now,
      '/rounds/1',
      (body) => body.wars,
    )
    await expectRows('lasthit_battles', guildCount / 2)
    const closesAt = Date.now() + 2000
    const rewards = { players: [{ maxRank: playerCount, item: 'gem', amount: 10 }] }
    const closeMs = await time(
      'cup',
      { closesAt: iso(closesAt), rewards },
      closesAt,
      '',
      (body) => body.status === 'closed',
    )
    await expectRows('lasthit_ledger', playerCount)
    console.log(
      `${guildCount} guilds paired and their wars created in ${pairMs} ms; ` +
        `${playerCount} players ranked and paid in ${closeMs} ms; at most ${peakMib} MiB resident`,
    )
    return { pairMs, closeMs }
  } finally {
    await node.kill()
    await stores.stop()
  }
}

const { scale } = new Command('npm run bench:events --')
  .option('--scale <share>', `of ${GUILDS} guilds and ${PLAYERS} players, from 0.01 to 5`, Number, 1)
  .parse()
  .opts()
if (!(scale >= 0.01 && scale <= 5)) throw new Error('--scale must be from 0.01 to 5.')
console.log(`One node with a heap of ${HEAP_MIB} MiB, on two shards of one MariaDB.`)
const [tenth, whole] = [await measure(scale / 10), await measure(scale)]
for (const [name, targetMs] of Object.entries(TARGETS_MS)) {
  const growth = whole[name] / tenth[name]
  const met = whole[name] <= targetMs && growth <= MAX_GROWTH
  const what = name === 'pairMs' ? 'pairing' : 'closing'
  console.log(
    `${met ? 'met   ' : 'MISSED'}  ${what} at scale ${scale}: ${whole[name]} of ${targetMs} ms, and ${growth.toFixed(1)} of ${MAX_GROWTH} times a tenth`,
  )
  if (!met) process.exitCode = 1
}
