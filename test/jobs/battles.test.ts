import { setTimeout as sleep } from 'node:timers/promises'
import { describe, test } from 'vitest'
import { NEVER } from '../../src/store/jobs/job-rows.js'
import { rowOf, until } from '../support/desk.js'
import { GEM, startFleet, uniqueId } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'
import { fuse } from './support.js'

const ACTION_IS_WRITTEN = /insert into `lasthit_segments`.*act/

/** A fleet whose one node reaches its shard through a proxy. */
async function setUp(onTestFinished, options = {}) {
  const stores = await freshStores({ shards: 1 })
  const fleet = await startFleet({ nodes: 0, stores, options: { rules: [fuse], ...options } })
  const proxy = await startProxy(stores.mysqlUrls[0])
  onTestFinished(() => fleet.stop().then(proxy.stop))
  await fleet.addNode({ mysqlUrls: [proxy.url] })
  return { fleet, proxy }
}

describe.concurrent('a battle that nobody is connected to', () => {
  test.for([
    ['a timer', 1500, 'burnt'],
    ['its ending', 0, 'struck'],
  ] as const)(
    'ends and pays when its writer is lost just after logging %s',
    async ([, action, reason], context) => {
      const { expect, onTestFinished } = context
      const { fleet, proxy } = await setUp(onTestFinished)
      const battle = await fleet.create({ rules: 'fuse', config: { payee: 'ann' } })
      const ann = await fleet.join(battle, 'ann')
      const writing = proxy.hold(ACTION_IS_WRITTEN)
      ann.send({ type: 'act', seq: 1, action })
      await (await writing).dropReply()
      proxy.refuse()
      ann.close()
      await fleet.nodes[0].close()
      expect(await rowOf(fleet, battle)).toMatchObject({ status: 'open', verdict: null })

      await fleet.addNode()
      await until(async () => (await rowOf(fleet, battle)).status === 'ended')
      await fleet.tables.untilPaid(battle)
      expect((await fleet.battle(battle, 1)).outcome).toMatchObject({ reason })
      expect(await fleet.ledgerOf(battle)).toMatchObject([{ player: 'ann', ...GEM }])
    },
  )

  test('has a job for a timer whose write lost its reply', async ({ expect, onTestFinished }) => {
    const { fleet, proxy } = await setUp(onTestFinished)
    const battle = await fleet.create({ rules: 'fuse' })
    const ann = await fleet.join(battle, 'ann')
    await fleet.tables.untilNoJobs(['takeover'], battle)
    const writing = proxy.hold(ACTION_IS_WRITTEN)
    const ack = ann.act(1, 300_000)
    const write = await writing
    // Longer than a node that writes nothing keeps its job. On a slow machine the write may have been made again.
    await sleep(2300)
    const notices = await fleet.tables.jobs(['takeover'], battle)
    if (ann.all('ack').length === 0) expect(notices).toHaveLength(1)
    await write.dropReply()
    await ack
    await fleet.tables.untilNoJobs(['takeover'], battle)
    const [{ position }] = await fleet.sql(0, 'SELECT MAX(position) AS position FROM lasthit_segments')
    expect((await rowOf(fleet, battle)).position).toBe(position)
    expect((await fleet.tables.jobs(['timer'], battle))[0].due_at).toBeLessThan(NEVER)
  })

  test('gets no segment before the job that would outlive its writer', async ({ expect, onTestFinished }) => {
    const { fleet, proxy } = await setUp(onTestFinished)
    const battle = await fleet.create({ rules: 'fuse' })
    const noticing = proxy.hold(/insert into `lasthit_jobs`.*takeover/)
    const writing = proxy.hold('insert into `lasthit_segments`')
    const ann = await fleet.knock(battle, 'ann')
    const notice = await noticing
    await Promise.race([ann.next('waiting'), writing.then(() => expect.fail('the segment came first'))])
    notice.release()
    const write = await writing
    write.release()
    expect(await ann.next('joined')).toMatchObject({ player: 'ann' })
  })

  test('has a failing job for as long as its outcome is refused', async ({ expect, onTestFinished }) => {
    const { fleet } = await setUp(onTestFinished)
    const battle = 'refused'
    const accept = await fleet.tables.refuseOutcome(battle)
    await fleet.create({ rules: 'fuse', config: { durationMs: 1 } }, { id: battle })
    const failed = await until(async () =>
      (await fleet.tables.jobs(['deadline'])).find((job) => job.failed_at),
    )
    expect(failed).toMatchObject({
      owner_id: battle,
      last_error: expect.stringContaining('could not be stored'),
    })
    await accept()
    await fleet.tables.untilPaid(battle)
  })

  test('closes while the jobs of other battles’ timers and payouts hang', async ({
    expect,
    onTestFinished,
  }) => {
    let release: () => void
    const held = new Promise<void>((resolve) => {
      release = resolve
    })
    const { fleet, proxy } = await setUp(onTestFinished, { onGrant: () => held })
    const unpaid = await fleet.create({ rules: 'fuse', config: { durationMs: 1, payee: 'ann' } })
    await until(async () => (await fleet.tables.jobs(['pay'], unpaid)).length > 0)
    const crowd = Array.from({ length: 40 }, () => uniqueId('crowd'))
    const startsAt = new Date(Date.now() + 3_600_000).toISOString()
    for (const id of crowd) await fleet.create({ rules: 'fuse', startsAt }, { id })
    // Each of their jobs hangs as it reads its battle, until the statement times out.
    const reads = crowd.map((id) => proxy.hold(new RegExp(`left join .lasthit_outcomes.*${id}`)))
    for (const id of crowd) await fleet.tables.queueJob(id, 'timer', { needs: 'fuse 1' })
    await Promise.race(reads)

    const due = await fleet.create({ rules: 'fuse', config: { durationMs: 1 } })
    await until(async () => (await rowOf(fleet, due)).status === 'ended')
    const untried = (await fleet.tables.jobs(['timer'])).filter(
      (job) => job.due_at === 1 && job.attempts === 0,
    )
    expect(untried.length).toBeGreaterThan(0)
    expect(await fleet.ledgerOf(unpaid)).toEqual([])
    release()
    proxy.refuse()
  })
})
