import { execFileSync } from 'node:child_process'
import { closeSync, fdatasyncSync, openSync, readFileSync, writeSync } from 'node:fs'
import { availableParallelism, cpus, loadavg, machine, release, totalmem } from 'node:os'
import { join } from 'node:path'
import { Redis } from 'ioredis'
import { median } from './report/statistics.js'

/** /proc counts in hundredths of a second on every Linux. */
const MS_PER_CLOCK_TICK = 10

/** User and system time, of all its threads. */
export function cpuMsOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ')
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_CLOCK_TICK
}

export function residentKbOf(pid) {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1])
}

const readJson = (path) => JSON.parse(readFileSync(new URL(path, import.meta.url), 'utf8'))

/** Null if there is none, or if the package has no binary for this Node. */
export async function uwsBuild() {
  const uws = await import('uWebSockets.js').catch(() => null)
  if (!String(uws?.default.App).includes('[native code]')) return null
  const { name, version } = readJson('../../node_modules/uWebSockets.js/package.json')
  return `${name} ${version}`
}

/** Overwrites a block and flushes it, as a commit does to InnoDB's log. */
function flushMs(dir) {
  const file = openSync(join(dir, 'flush-probe'), 'w')
  const times = Array.from({ length: 200 }, (_, round) => {
    writeSync(file, Buffer.alloc(4096, round), 0, 4096, 0)
    const startedAt = performance.now()
    fdatasyncSync(file)
    return performance.now() - startedAt
  })
  closeSync(file)
  return median(times)
}

function processor() {
  const { model } = cpus()[0]
  if (model !== 'unknown') return model
  // Node can't name many ARM processors.
  return /Model name:\s*(.*)/.exec(execFileSync('lscpu', { encoding: 'utf8' }))?.[1] ?? model
}

/** What a reader needs in order to judge the figures. */
export async function describeMachine(stores) {
  const redis = new Redis(stores.settings.redisUrl)
  const info = await redis.info('server').finally(() => redis.disconnect())
  const [mysql] = await stores.mysql.admin(
    'SELECT @@version AS version, @@innodb_flush_log_at_trx_commit AS flush',
  )
  return {
    Processor: `${availableParallelism()} cores, ${processor()} (${machine()})`,
    Memory: `${Math.round(totalmem() / 2 ** 30)} GiB`,
    'Load average before the run': loadavg()[0].toFixed(2),
    'Disk flush': `${flushMs(stores.dir).toFixed(3)} ms`,
    Linux: release(),
    Node: process.version,
    'uWebSockets.js': (await uwsBuild()) ?? 'no native build',
    Colyseus: readJson('colyseus/package.json').dependencies['@colyseus/core'],
    Redis: /redis_version:(\S+)/.exec(info)[1],
    MySQL: `${mysql.version}, innodb_flush_log_at_trx_commit=${mysql.flush}`,
  }
}
