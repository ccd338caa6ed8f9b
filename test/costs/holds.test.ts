// No node runs here, so no job sees to a hold unless a test does.
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { HoldAnswers } from '../../src/battle/costs/hold-answers.js'
import { Holds } from '../../src/battle/costs/holds.js'
import { holdJobs } from '../../src/battle/costs/jobs.js'
import { voidVerdict } from '../../src/engine/verdict.js'
import { post } from '../../src/ledger/books.js'
import * as numbers from '../../src/ledger/holds/hold.js'
import { settleHolds } from '../../src/ledger/holds/settle.js'
import { takeHold } from '../../src/ledger/holds/take.js'
import { openShards } from '../guilds/support.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

let fleet: Fleet
let proxy: Awaited<ReturnType<typeof startProxy>>
let shards: ReturnType<typeof openShards>
beforeAll(async () => {
  fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
  proxy = await startProxy(fleet.settings.mysqlUrls[0])
  shards = openShards([proxy.url])
})
afterAll(() => shards.close().then(proxy.stop))

const queue = { finishClaimed() {} }
const holdsWith = (onGrant = undefined) => new Holds({ shards, queue, onGrant, isOverFor: undefined })
const take = (player, battle, purpose = 'join') =>
  holdsWith().take({
    player,
    battle,
    purpose,
    reason: purpose,
    items: [{ item: 'bp', amount: 1 }],
    needs: '',
  })
const balanceOf = async (player) =>
  (await fleet.sql(0, 'SELECT amount FROM lasthit_balances WHERE player_id = ?', [player]))[0].amount
const refundOf = (hold) => settleHolds(shards.all[0], { ...hold, used: [], reason: 'unused' })

async function playerWith(amount) {
  const player = uniqueId('p')
  const posting = { player, source: { kind: 'grant', id: 'k' }, items: [{ item: 'bp', amount, reason: '' }] }
  await shards.all[0].transaction((db, connection) => post(db, connection, [posting]))
  return player
}

test('a hold is kept while it is unknown whether the log has its command', async () => {
  const hold = await take(await playerWith(1), uniqueId())
  const answers = new HoldAnswers(() => {})
  const isUsed = answers.ask(['join', hold.player, 1, {}, hold.hold], hold.hold)
  answers.stop(new Error('unloaded'))
  await holdsWith().follow(hold, isUsed)
  expect(await balanceOf(hold.player)).toBe(0)
})

test('a hold’s job waits for the outcome of a battle that ends while it is being loaded', async () => {
  const hold = await take(await playerWith(1), uniqueId())
  // A fold that is made from an outcome alone knows of no hold.
  const ended = { fold: { ended: true }, holdAnswers: { ask: async () => false } }
  const parts = { shards, holds: holdsWith(), rules: { all: [] }, nextSerial: () => 1 }
  const [job] = holdJobs(parts, { open: async () => ended })
  expect(await job.run([numbers.jobOf(hold)], shards.all[0])).toHaveProperty('againInMs')
  expect(await balanceOf(hold.player)).toBe(0)
})

test('a second hold in one battle takes no second seat', async () => {
  const seatLimit = { group: 'raid', max: 1 }
  const join = {
    player: uniqueId('p'),
    battle: 'b',
    purpose: 'join',
    reason: 'join',
    items: [],
    needs: '',
    seatLimit,
  }
  await takeHold(shards.all[0], join, {})
  await takeHold(shards.all[0], join, {})
  await expect(takeHold(shards.all[0], { ...join, battle: 'c' }, {})).rejects.toThrow('in 1 open battles')
})

test('a number that was drawn before is drawn again', async () => {
  const [player, battle] = [await playerWith(2), uniqueId()]
  const { hold } = await take(player, battle)
  const draw = vi.spyOn(numbers, 'drawHoldNumber').mockReturnValueOnce(hold)
  onTestFinished(() => draw.mockRestore())
  await take(player, battle)
  expect([draw.mock.calls.length, await balanceOf(player)]).toEqual([2, 0])
})

test('a player waits only so long for an undecided hold, and not at all for one that is stuck in another battle', async () => {
  const player = await playerWith(1)
  await take(player, uniqueId())
  const now = performance.now.bind(performance)
  let skippedMs = 0
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + skippedMs)
  onTestFinished(() => clock.mockRestore())
  const refusing = proxy.hold('ROLLBACK')
  const refused = expect(take(player, uniqueId())).rejects.toThrow('still undecided')
  const rollback = await refusing
  const looking = proxy.hold('from `lasthit_jobs`')
  rollback.release()
  const look = await looking
  skippedMs = 60_000
  look.release()
  await refused

  await fleet.tables.damage('UPDATE lasthit_jobs SET failed_at = 1 WHERE owner_id = ?', [player])
  await expect(take(player, uniqueId())).rejects.toMatchObject({ code: 'insufficient_balance' })
})

test('two nodes that return one hold at once both succeed, and it comes back once', async () => {
  const hold = await take(await playerWith(1), uniqueId())
  const reading = proxy.hold('from `lasthit_ledger`')
  const first = refundOf(hold)
  const read = await reading
  const backingOff = proxy.hold('ROLLBACK').then((held) => held.release())
  const second = refundOf(hold)
  await Promise.race([second, backingOff])
  read.release()
  await Promise.all([first, second])
  expect(await balanceOf(hold.player)).toBe(1)
})

test('whoever finds a hold settled already has that flushed to disk', async () => {
  const hold = await take(await playerWith(1), uniqueId())
  await refundOf(hold)
  const flushes = async () =>
    (await fleet.sql(0, 'SELECT writes FROM lasthit_barrier')).map((row) => row.writes)
  const before = await flushes()
  await refundOf(hold)
  expect(await flushes()).not.toEqual(before)
})

test('a void returns more holds than one transaction takes, though another player’s refund fails', async () => {
  const [broken, ann, battle] = [await playerWith(1), await playerWith(21), uniqueId()]
  await take(broken, battle)
  for (let taken = 0; taken < 21; taken++) await take(ann, battle)
  const holds = holdsWith(({ player }) => {
    if (player === broken) throw new Error('no such row')
  })
  await expect(holds.settleBy(voidVerdict(undefined), [broken, ann], battle)).rejects.toThrow('no such row')
  expect([await balanceOf(broken), await balanceOf(ann)]).toEqual([0, 21])
})

test('the audit passes a host’s hold whose battle is about to exist, and finds a refund of another amount', async () => {
  const hold = await take(await playerWith(1), uniqueId(), 'host')
  const breaches = async () => (await fleet.breaches()).filter((breach) => breach.includes(hold.battle))
  expect(await breaches()).toEqual([])
  await refundOf(hold)
  const overpay = `UPDATE lasthit_ledger SET amount = 2 WHERE player_id = ? AND source_kind = 'refund'`
  await fleet.tables.damage(overpay, [hold.player])
  expect(await breaches()).toEqual([expect.stringContaining('is returned, and its ledger rows do not agree')])
})
