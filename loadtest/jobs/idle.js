import { setTimeout as sleep } from 'node:timers/promises'
import { HOUR_MS, withRig } from './rig.js'

/** Until the connections that starting up or creating battles opened have been let go. */
const SETTLE_MS = 6000

/** What the server's own counters and log say that a node did in `seconds`. */
async function watch({ mysql }, seconds) {
  const read = async () => {
    const rows = await mysql.admin('SHOW GLOBAL STATUS')
    const status = (name) => Number(rows.find((row) => row.Variable_name === name).Value)
    // Index entries that the engine looks at and refuses are not in its count of rows, and could hide a scan.
    const refused = status('Handler_icp_attempts') - status('Handler_icp_match')
    return { rows: status('Rows_read'), refused, at: Date.now() / 1000 }
  }
  await sleep(SETTLE_MS)
  const before = await read()
  await sleep(seconds * 1000)
  const after = await read()
  const perSecond = (count) => (after[count] - before[count]) / (after.at - before.at)
  return { from: before.at, to: after.at, rows: perSecond('rows'), refused: perSecond('refused') }
}

/** By shard. Opening and closing a connection count as a statement each. */
async function statementsPerSecond({ mysql, settings }, { from, to }) {
  const log = await mysql.admin(
    'SELECT thread_id, command_type, argument, UNIX_TIMESTAMP(event_time) AS at FROM mysql.general_log',
  )
  return settings.mysqlUrls.map((url) => {
    const database = ` on ${new URL(url).pathname.slice(1)} `
    const opened = log.filter((line) => line.command_type === 'Connect' && line.argument.includes(database))
    const threads = new Set(opened.map((line) => line.thread_id))
    const lines = log.filter(({ thread_id, at }) => threads.has(thread_id) && at >= from && at < to)
    if (lines.length === 0) throw new Error(`The server's log has no statement${database}.`)
    return lines.length / (to - from)
  })
}

/** A node with no battles, and then with `count`, of which half are scheduled and half have begun with nobody there. */
export async function measureIdle(stores, count, seconds) {
  await stores.mysql.admin(`SET GLOBAL log_output = 'TABLE', general_log = 1`)
  return withRig(stores, async ({ createMany }) => {
    const empty = await watch(stores, seconds)
    await stores.mysql.admin('SET GLOBAL general_log = 0')
    const statements = await statementsPerSecond(stores, empty)
    const raid = { rules: 'raid', config: { hp: 1000, durationMs: HOUR_MS } }
    const startsAt = new Date(Date.now() + HOUR_MS).toISOString()
    await createMany('scheduled', Math.ceil(count / 2), { ...raid, startsAt })
    await createMany('idle', Math.floor(count / 2), raid)
    const full = await watch(stores, seconds)
    return { statements, empty, full }
  })
}
