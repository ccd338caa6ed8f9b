// The log takes a node's batch as proof of all its earlier ones, so nothing may overtake one that waits.
import { expect, onTestFinished, test, vi } from 'vitest'
import { InboxTurns } from '../../src/battle/log/inbox-turns.js'
import { Outbox } from '../../src/battle/log/outbox.js'
import { ATTACK, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'
import { spyToUnload } from '../support/unload.js'

async function setUp() {
  const stores = await freshStores({ shards: 1 })
  const mysql = await startProxy(stores.mysqlUrls[0])
  const fleet = await startFleet({ stores: { ...stores, mysqlUrls: [mysql.url] } })
  onTestFinished(() => {
    vi.restoreAllMocks()
    return fleet.stop().finally(mysql.stop)
  })
  const holdWriteOf = (text) => mysql.hold(new RegExp(`insert into .lasthit_segments.*${text}`))
  return { fleet, holdWriteOf, id: await fleet.create() }
}

/** Ann's first hit is on its way to the log when another node parks the battle, and this one does not hear of it. */
async function parkedUnheard() {
  const { fleet, holdWriteOf, id } = await setUp()
  const ann = await fleet.join(id, 'ann')
  const writing = holdWriteOf('attack')
  ann.send({ type: 'act', seq: 1, action: ATTACK })
  const write = await writing
  await fleet.tables.markParked(id)
  return { fleet, id, ann, write }
}

test('a hit that waits while its node unparks the battle counts, and so does the next', async () => {
  const { fleet, id, ann, write } = await parkedUnheard()
  await fleet.tables.queueJob(id, 'unpark', { needs: 'raid 1' })
  await fleet.tables.untilNoJobs(['unpark'], id)
  write.release()

  await ann.act(2)
  expect(ann.all('ack').map(({ result }) => result.damage)).toEqual([100, 100])
  expect((await fleet.battle(id)).state.hp).toBe(800)
})

test('a hit that waits while its node voids the battle is answered', async () => {
  const { fleet, id, ann, write } = await parkedUnheard()
  const voided = await fleet.api('POST', `/v1/battles/${id}/void`, { reason: 'no mend' })
  expect(voided.status).toBe(200)
  write.release()

  await ann.act(2)
  expect(ann.all('ack').map(({ seq }) => seq)).toEqual([1, 2])
})

test('a battle that is unloaded in mid-write sends nothing more, so a join after the next load is answered', async () => {
  const { fleet, holdWriteOf, id } = await setUp()
  const [unload, add] = [spyToUnload(), vi.spyOn(Outbox.prototype, 'add')]
  const turns = vi.spyOn(InboxTurns.prototype, 'take')
  const writingOld = holdWriteOf('ann')
  await fleet.knock(id, 'ann')
  const oldWrite = await writingOld
  await fleet.knock(id, 'bob')
  await expect.poll(() => add.mock.calls.map(([command]) => command?.[1])).toContain('bob')
  await unload()

  const writingNew = holdWriteOf('carol')
  const carol = await fleet.knock(id, 'carol')
  const newWrite = await writingNew
  oldWrite.release()
  await Promise.allSettled([turns.mock.results[0].value])
  newWrite.release()

  await carol.next('joined')
  expect((await carol.act(1)).result.damage).toBe(100)
})
