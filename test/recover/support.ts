import { createConnection, escape as escapeValue } from 'mysql2/promise'
import { vi } from 'vitest'
import { recover } from '../../src/index.js'
import { callsOn, idOn } from '../ledger/calls.js'
import { flatRaid, GEM, startFleet } from '../support/fleet.js'

export const COIN = { item: 'coin', amount: 7 }
export const RAID = flatRaid({ hp: 300, rewards: { winner: [GEM], participation: [COIN] } })
export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 50 })

export async function setUp({ onTestFinished }, options = {}) {
  const fleet = await startFleet(options)
  onTestFinished(() => fleet.stop())
  return fleet
}

export const dump = async (uri) => (await dumpTables(uri)).flat().join(';\n')

/** The statements for each table, from one snapshot, as `mysqldump --single-transaction` writes them. */
export async function dumpTables(uri) {
  const connection = await createConnection({ uri, rowsAsArray: true })
  const rowsOf = async (text, values = []) => (await connection.query(text, values))[0] as unknown[][]
  const tables = []
  await connection.query('START TRANSACTION WITH CONSISTENT SNAPSHOT')
  for (const [table] of await rowsOf('SHOW TABLES')) {
    const [[, create]] = await rowsOf('SHOW CREATE TABLE ??', [table])
    const rows = await rowsOf('SELECT * FROM ??', [table])
    const statements = [`DROP TABLE IF EXISTS ${table}`, create, `LOCK TABLES ${table} WRITE`]
    if (rows.length > 0) statements.push(`INSERT IGNORE INTO ${table} VALUES ${escapeValue(rows)}`)
    tables.push([...statements, 'UNLOCK TABLES'])
  }
  await connection.end()
  return tables
}

export async function load(uri, sql) {
  const connection = await createConnection({ uri, multipleStatements: true })
  await connection.query(sql).finally(() => connection.end())
}

/** Each player hits once, in order, for 100. Returns their sockets. */
export async function hit(fleet, battle, players, node = 0) {
  const sockets = []
  for (const player of players) {
    const socket = await fleet.join(battle, player, { node })
    await socket.act(socket.joined.lastSeq + 1)
    sockets.push(socket)
  }
  return sockets
}

export async function untilSettled(fleet, battle) {
  await fleet.tables.untilPaid(battle)
  await fleet.tables.untilNoJobs(['copy-outcome'], battle)
  await fleet.tables.untilRanked()
}

/** Whether a node reports the shard as closed. */
export async function isBehind(fleet, shard, node = 0) {
  const metrics = await (await fetch(`${fleet.urlOf(node)}/metrics`)).text()
  return metrics.includes(`lasthit_shard_behind{shard="${shard}"} 1`)
}

export const grantStatus = async (fleet, shard, node = 0) =>
  (await callsOn(fleet).grant(idOn(fleet, shard), 1, { node })).status

/** Runs `recover`, and returns its report with what it said. */
export async function recovered(fleet, request = { apply: true }) {
  const said = []
  return { ...(await recover(fleet.settings, { ...request, say: (line) => said.push(line) })), said }
}

/** Waits until these nodes take writes on every shard. */
export async function untilOpen(fleet, nodes = [0]) {
  for (const node of nodes)
    for (const shard of fleet.settings.mysqlUrls.keys())
      await until(async () => (await grantStatus(fleet, shard, node)) < 300)
}
