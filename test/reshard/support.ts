import { createConnection } from 'mysql2/promise'
import { onTestFinished } from 'vitest'
import { post } from '../../src/ledger/books.js'
import { ShardMap } from '../../src/store/mysql/shard-map.js'
import { openShards } from '../guilds/support.js'
import { startFleet, uniqueId } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'

/** A fleet on two shards. `grown` is its settings with the empty databases appended. */
export async function fleetWithSpares({ spares = 1, nodes = 0, options = {} } = {}) {
  const stores = await freshStores({ shards: 2 + spares })
  const fleet = await startFleet({
    nodes,
    options,
    stores: { ...stores, mysqlUrls: stores.mysqlUrls.slice(0, 2) },
  })
  onTestFinished(fleet.stop)
  return { fleet, stores, grown: { ...fleet.settings, mysqlUrls: stores.mysqlUrls } }
}

/** A new ID that leaves this shard of two for the third. */
export function movingId(prefix, from) {
  const [before, after] = [new ShardMap(2), new ShardMap(3)]
  for (;;) {
    const id = uniqueId(prefix)
    if (before.indexOf(id) === from && after.indexOf(id) === 2) return id
  }
}

/** Gives players a ledger row and a balance each, with no node. */
export async function seedBalances(fleet, count) {
  const postings = Array.from({ length: count }, (_, at) => ({
    player: `player-${at}`,
    source: { kind: 'seed', id: 'seed' },
    items: [{ item: 'gem', amount: at + 1, reason: 'gift' }],
  }))
  const shards = openShards(fleet.settings.mysqlUrls)
  for (const [shard, own] of shards.group(postings, ({ player }) => player))
    await shard.transaction((db, connection) => post(db, connection, own))
  await shards.close()
}

/** Every row that belongs to a player, a guild or a battle, and where it is. It shares no code with the move. */
export async function ownedRows(mysqlUrls) {
  const all = []
  for (const [shard, url] of mysqlUrls.entries()) {
    const connection = await createConnection(url)
    for (const table of (await connection.query(`SHOW TABLES LIKE 'lasthit%'`))[0].flatMap(Object.values)) {
      const [rows, [{ name: first }]] = await connection.query('SELECT * FROM ??', [table])
      if (!first.endsWith('_id') && table !== 'lasthit_battles') continue
      for (const row of rows)
        all.push({ shard, owner: `${row[first]}`, row: `${table} ${Object.values(row).join('|')}` })
    }
    await connection.end()
  }
  return all.sort((a, b) => (a.row < b.row ? -1 : 1))
}
