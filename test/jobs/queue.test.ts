// The queue by itself, with kinds of job that only these tests know.
import { afterAll, beforeAll, describe, test } from 'vitest'
import { createLogger } from '../../src/runtime/log.js'
import { Metrics } from '../../src/runtime/metrics.js'
import { readSettings, SETTING_NAMES } from '../../src/runtime/settings.js'
import { Tasks } from '../../src/runtime/tasks.js'
import { JobFailure, type JobKind } from '../../src/store/jobs/job.js'
import { JobQueue } from '../../src/store/jobs/job-queue.js'
import { CLAIM_MS, enqueue } from '../../src/store/jobs/job-rows.js'
import { Shards } from '../../src/store/mysql/shards.js'
import { until } from '../support/desk.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'

let fleet: Fleet
const kills = []
const forEver = () => new Promise<undefined>(() => {})

beforeAll(async () => {
  fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
})
afterAll(() => Promise.all(kills.map((kill) => kill())))

function startQueue(...kinds: JobKind[]) {
  const logs = []
  const log = createLogger('info', { write: (line) => logs.push(JSON.parse(line)) })
  const parts = { log, tasks: new Tasks(log), metrics: new Metrics() }
  const shards = new Shards(readSettings(SETTING_NAMES, fleet.settings, {}))
  const queue = new JobQueue(parts, shards)
  queue.start(kinds)
  async function kill() {
    queue.stop()
    parts.metrics.stop()
    await parts.tasks.finish(0)
    await shards.close()
  }
  kills.push(kill)
  return { logs, kill, enqueue: (job) => shards.of(job.owner).use((db) => enqueue(db, [job])) }
}

const rowOf = async (kind) => (await fleet.tables.jobs([kind]))[0]

describe.concurrent('the job queue', () => {
  test('leaves a job to its node while that works, and to another once it has died', async ({ expect }) => {
    const attempts = []
    const kindThat = (work): JobKind => ({
      name: 'long',
      share: 1,
      run([{ attempt }]) {
        attempts.push(attempt)
        return work()
      },
    })
    const first = startQueue(kindThat(forEver))
    await fleet.tables.queueJob('ann', 'long')
    await until(() => attempts.length > 0)
    const { claim, run_at } = await rowOf('long')
    await until(async () => (await rowOf('long')).run_at > run_at + CLAIM_MS)
    expect(await rowOf('long')).toMatchObject({ claim, attempts: 1 })

    startQueue(kindThat(async () => undefined))
    await first.kill()
    await fleet.tables.untilNoJobs(['long'])
    expect(attempts).toEqual([1, 2])
  })

  test('does each job once when three nodes look for them', async ({ expect }) => {
    const done = []
    const run: JobKind['run'] = async (jobs) => void done.push(...jobs.map(({ owner }) => owner))
    const [queue] = [1, 2, 3].map(() => startQueue({ name: 'many', share: 2, batchSize: 3, run }))
    const owners = Array.from({ length: 100 }, (_, n) => `p${n}`)
    await Promise.all(owners.map((owner) => queue.enqueue({ owner, kind: 'many', key: '' })))
    await fleet.tables.untilNoJobs(['many'])
    expect(done.toSorted()).toEqual(owners.toSorted())
  })

  test.for([
    ['succeeds', () => undefined],
    ['fails', () => Promise.reject(new JobFailure('no', 600_000))],
    ['waits', () => ({ againInMs: 600_000 })],
  ] as const)(
    'does a job again that was queued again during a run that %s',
    async ([how, end], { expect }) => {
      const job = { owner: 'bob', kind: `again-${how}`, key: '' }
      let runs = 0
      const queue = startQueue({
        name: job.kind,
        share: 1,
        run: async () => (++runs === 1 ? queue.enqueue(job).then(end) : undefined),
      })
      await queue.enqueue(job)
      await fleet.tables.untilNoJobs([job.kind])
      expect(runs).toBe(2)
    },
  )

  test('keeps a kind within its share, and does other kinds meanwhile', async ({ expect }) => {
    let started = 0
    const hang = () => {
      started++
      return forEver()
    }
    for (const owner of ['a', 'b', 'c']) await fleet.tables.queueJob(owner, 'stuck')
    startQueue(
      { name: 'stuck', share: 2, run: hang },
      { name: 'quick', share: 1, run: async () => undefined },
    )
    await until(() => started >= 2)
    await fleet.tables.queueJob('d', 'quick')
    await fleet.tables.untilNoJobs(['quick'])
    expect(started).toBe(2)
  })

  test('warns of a job that keeps failing, and keeps it', async ({ expect }) => {
    const run: JobKind['run'] = ([{ attempt }]) =>
      Promise.reject(new JobFailure('no luck', attempt < 10 ? 0 : 600_000))
    await fleet.tables.queueJob('cy', 'doomed')
    await fleet.tables.setAttempts('cy', 7)
    const { logs } = startQueue({ name: 'doomed', share: 1, run })
    const warnings = () => logs.filter(({ msg }) => msg === 'a job keeps failing')
    await until(() => warnings().length > 0)
    expect(warnings()).toMatchObject([{ kind: 'doomed', owner: 'cy', attempt: 10, reason: 'no luck' }])
    expect(await rowOf('doomed')).toMatchObject({ attempts: 10, last_error: 'no luck' })
  })

  test('logs any other error, stores the start of it, and waits a minute at most', async ({ expect }) => {
    const message = `x${'🗡'.repeat(50_000)}`
    await fleet.tables.queueJob('ed', 'buggy')
    await fleet.tables.setAttempts('ed', 500)
    const { logs } = startQueue({ name: 'buggy', share: 1, run: () => Promise.reject(new Error(message)) })
    await until(async () => (await rowOf('buggy')).failed_at)
    const { last_error, run_at, failed_at } = await rowOf('buggy')
    expect([last_error, run_at - failed_at]).toEqual([`${message.slice(0, 499)}\ufffd`, 60_000])
    expect(logs).toContainEqual(expect.objectContaining({ msg: 'a job failed', kind: 'buggy', owner: 'ed' }))
  })

  test('leaves a job to the nodes that have what it needs', async ({ expect }) => {
    await fleet.tables.queueJob('flo', 'needy', { needs: 'raid 1' })
    await fleet.tables.queueJob('gus', 'needy', { needs: 'raid 2' })
    startQueue({ name: 'needy', share: 2, meets: ['raid 2'], run: async () => undefined })
    await fleet.tables.untilNoJobs(['needy'], 'gus')
    expect(await rowOf('needy')).toMatchObject({ owner_id: 'flo', attempts: 0 })
  })

  test('no longer counts a job as failing once it is queued afresh', async ({ expect }) => {
    const job = { owner: 'di', kind: 'afresh', key: '' }
    const queue = startQueue({
      name: job.kind,
      share: 1,
      run: () => Promise.reject(new JobFailure('no', 600_000)),
    })
    await queue.enqueue(job)
    await until(async () => (await rowOf(job.kind)).failed_at)
    await queue.enqueue({ ...job, dueAt: Date.now() + 600_000 })
    expect(await rowOf(job.kind)).toMatchObject({ attempts: 0, failed_at: null })
  })
})
