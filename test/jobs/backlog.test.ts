import { afterAll, beforeAll, expect, test } from 'vitest'
import { readSettings, SETTING_NAMES } from '../../src/runtime/settings.js'
import { readBacklogs } from '../../src/store/jobs/backlog.js'
import { findDue } from '../../src/store/jobs/job-rows.js'
import { Shards } from '../../src/store/mysql/shards.js'
import { idOn, metric } from '../support/desk.js'
import { type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { fuse } from './support.js'

let fleet: Fleet
let refusing = true

beforeAll(async () => {
  const onGrant = ({ player }) => {
    if (refusing) throw new Error(`no room for ${player}`)
  }
  fleet = await startFleet({ options: { rules: [fuse], onGrant } })
})
afterAll(() => fleet.stop())

const reportOf = async (name) =>
  (await fleet.api('GET', '/v1/jobs')).body.kinds.find(({ kind }) => kind === name)
const gauge = (name, kind, shard) => metric(fleet, `lasthit_${name}{kind="${kind}",shard="${shard}"}`)

test('shows the backlog, oldest job and last error of each kind, until the work is done', async () => {
  const [older, newer, unpaid] = [idOn(fleet, 1), idOn(fleet, 0), idOn(fleet, 1)]
  // This node has no webhook URL, so these wait.
  for (const owner of [older, newer]) await fleet.tables.queueJob(owner, 'webhook')
  await fleet.tables.ageJobs(older, 60_000)
  await fleet.create({ rules: 'fuse', config: { durationMs: 1, payee: 'ann' } }, { id: unpaid })

  await expect
    .poll(() => reportOf('pay'))
    .toMatchObject({
      waiting: 1,
      failing: 1,
      oldest: { owner: unpaid, waitedMs: expect.any(Number) },
      lastError: { owner: unpaid, message: expect.stringMatching(/player "ann".*no room for ann/) },
    })
  const webhooks = await reportOf('webhook')
  expect(webhooks).toMatchObject({ waiting: 2, failing: 0, oldest: { owner: older }, lastError: null })
  expect(webhooks.oldest.waitedMs).toBeGreaterThan(60_000)
  // They are queued, and not due for an hour.
  expect(await fleet.tables.jobs(['compact'])).toHaveLength(1)
  expect(await reportOf('compact')).toMatchObject({ waiting: 0, oldest: null })

  await expect.poll(() => gauge('jobs_failing', 'pay', 1), { interval: 200 }).toBe(1)
  expect(await gauge('jobs_waiting', 'pay', 1)).toBe(1)
  expect(await gauge('jobs_waiting', 'pay', 0)).toBe(0)
  expect(await gauge('oldest_job_seconds', 'webhook', 1)).toBeGreaterThan(60)
  expect(await gauge('job_last_error_timestamp_seconds', 'pay', 1)).toBeCloseTo(Date.now() / 1000, -3)
  expect(await metric(fleet, 'lasthit_job_failures_total{kind="pay",code="failed"}')).toBeGreaterThan(0)

  refusing = false
  await fleet.tables.retryNow('pay')
  await fleet.tables.untilPaid(unpaid)
  expect(await reportOf('pay')).toEqual({
    kind: 'pay',
    waiting: 0,
    failing: 0,
    oldest: null,
    lastError: null,
  })
})

test('reads no row of a scheduled battle to look for jobs or to count them', async ({ onTestFinished }) => {
  const shards = new Shards(readSettings(SETTING_NAMES, fleet.settings, {}))
  onTestFinished(() => shards.close())
  const wanted = ['timer', 'deadline'].map((name) => ({
    kind: { name, share: 1, meets: ['raid 1'], run: async () => undefined },
    limit: 16,
  }))
  const rowsOfPoll = () =>
    shards.all[0].use(async (db, connection) => {
      const read = async () => {
        const [rows] = await connection.promise().query(`SHOW SESSION STATUS
          WHERE Variable_name IN ('Rows_read', 'Handler_read_next', 'Handler_icp_attempts')`)
        return (rows as { Value: string }[]).reduce((sum, { Value }) => sum + Number(Value), 0)
      }
      const before = await read()
      expect(await findDue(db, wanted)).toEqual([])
      await readBacklogs(
        db,
        wanted.map(({ kind }) => kind),
      )
      return (await read()) - before
    })
  const startsAt = new Date(Date.now() + 3_600_000).toISOString()
  const schedule = () => fleet.create({ ...flatRaid(), startsAt }, { id: idOn(fleet, 0) })
  await Promise.all(Array.from({ length: 50 }, schedule))
  expect(await fleet.tables.jobs(['deadline'])).toHaveLength(50)
  expect(await rowsOfPoll()).toBe(0)
})

test('the audit names an open battle that has lost its jobs, and a job on the wrong shard', async () => {
  const battle = await fleet.create()
  await fleet.tables.damage('DELETE FROM lasthit_jobs WHERE owner_id = ?', [battle])
  expect(await fleet.breaches()).toEqual([`battle "${battle}" has no job, so it may never end`])

  const stray = idOn(fleet, 0)
  await fleet.tables.queueJob(idOn(fleet, 1), 'webhook', { key: 'stray' })
  await fleet.tables.damage(`UPDATE lasthit_jobs SET owner_id = ? WHERE job_key = 'stray'`, [stray])
  expect(await fleet.breaches()).toContain(`a job of "${stray}" is on shard 1, which does not own it`)
})
