import { setTimeout as sleep } from 'node:timers/promises'
import { createConnection } from 'mysql2/promise'
import { expect, onTestFinished, test } from 'vitest'
import { callsOn } from '../ledger/calls.js'
import { bounty, endBounty } from '../support/bounty.js'
import { metric } from '../support/desk.js'
import { startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

const playersNamed = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix}${n}`)
/** The slow one sorts into the middle of the first of two batches. */
const SLOW = 'p30'
const PAYEES = playersNamed('p', 100)

async function start(onGrant = undefined, nodes = 1) {
  const stores = await freshStores({ shards: 1 })
  const fleet = await startFleet({ nodes, stores, options: { rules: [bounty], onGrant } })
  onTestFinished(fleet.stop)
  const rival = await createConnection(stores.mysqlUrls[0])
  onTestFinished(() => rival.end())
  return { fleet, rival, paid: () => fleet.sql(0, 'SELECT player_id FROM lasthit_results') }
}

/** The same, and it counts the node's tries to lock players. */
async function startCounting(onGrant = undefined) {
  const setting = await start(onGrant, 0)
  const proxy = await startProxy(setting.fleet.settings.mysqlUrls[0])
  onTestFinished(() => setting.fleet.stop().then(proxy.stop))
  const requests = []
  proxy.rewriteRequests((request) => {
    requests.push(request)
    return request
  })
  await setting.fleet.addNode({ mysqlUrls: [proxy.url] })
  const triesToLock = (...players) =>
    requests.filter((request) => request.includes(`('${players.join("', '")}') for update nowait`)).length
  return { ...setting, triesToLock }
}

/** The others are paid before the slow one's own try has run out, and the slow one is paid once it can be. */
async function expectOthersFirst({ fleet, paid }, release) {
  const complaints = () => fleet.logs.filter(({ msg }) => msg.includes('stays pending'))
  const battle = await endBounty(fleet, { payees: PAYEES })
  await expect.poll(paid).toHaveLength(PAYEES.length - 1)
  expect(complaints()).toEqual([])
  await expect.poll(complaints).toMatchObject([{ battle, player: SLOW }])
  expect(await metric(fleet, 'lasthit_grant_failures_total')).toBeGreaterThan(0)

  await release()
  await expect.poll(paid).toHaveLength(PAYEES.length)
  expect(await fleet.breaches()).toEqual([])
}

test('pays the others while one player’s row is locked, and reports that player', async () => {
  const setting = await start()
  await setting.rival.query('BEGIN')
  await setting.rival.query('INSERT INTO lasthit_players VALUES (?, 0)', [SLOW])
  await expectOthersFirst(setting, () => setting.rival.query('ROLLBACK'))
})

test('pays the others while one player’s onGrant hangs, and reports that player', async () => {
  let release: () => void
  const held = new Promise<void>((resolve) => {
    release = resolve
  })
  await expectOthersFirst(await start(({ player }) => (player === SLOW ? held : undefined)), release)
})

test('pays the others while one player’s onGrant is in a statement that does not end', async () => {
  let slow = true
  const setting = await start(async ({ player }, transaction) => {
    // The server goes on with this, and keeps the locks, after its client has hung up.
    if (player === SLOW && slow) await transaction.query('SELECT SLEEP(20)')
  })
  await expectOthersFirst(setting, () => {
    slow = false
  })
})

test('gives up a batch for an onGrant that takes over a second, though it would have returned', async () => {
  const { fleet, paid } = await start(({ player }) => (player === SLOW ? sleep(1200) : undefined))
  await endBounty(fleet, { payees: ['ann', SLOW] })
  await expect.poll(paid).toHaveLength(2)
  // The results of one batch share their time.
  expect(await fleet.sql(0, 'SELECT DISTINCT paid_at FROM lasthit_results')).toHaveLength(2)
})

test('gives up a batch after a few tries for a locked row', async () => {
  const { fleet, rival, paid, triesToLock } = await startCounting()
  await rival.query('BEGIN')
  await rival.query('INSERT INTO lasthit_players VALUES (?, 0)', [SLOW])
  await endBounty(fleet, { payees: ['ann', SLOW] })
  await expect.poll(paid).toEqual([{ player_id: 'ann' }])
  // The pauses between 20 tries add up to over two seconds.
  const tries = triesToLock('ann', SLOW)
  expect(tries).toBeGreaterThan(0)
  expect(tries).toBeLessThan(20)
  await rival.query('ROLLBACK')
})

test('shrinks batches to fit a slow onGrant, so that hardly a call is wasted', async () => {
  let calls = 0
  const { fleet, paid } = await start(async () => {
    calls++
    await sleep(200)
  })
  await Promise.all(
    playersNamed('war', 12).map((war) => endBounty(fleet, { payees: playersNamed(`${war}-`, 12) })),
  )
  await expect.poll(paid).toHaveLength(144)
  // The results of one batch share their time.
  const batches = await fleet.sql(
    0,
    'SELECT COUNT(*) AS size FROM lasthit_results GROUP BY battle_id, paid_at',
  )
  expect(Math.max(...batches.map(({ size }) => size))).toBeLessThanOrEqual(6)
  // Only the first six batches, which knew nothing of the hook, are given up: each after five calls or so.
  expect(calls).toBeLessThanOrEqual(144 + 6 * 6)
  expect(await metric(fleet, 'lasthit_grant_failures_total')).toBe(0)
})

test('an API grant passes while payouts hold every transaction that they may', async () => {
  const entered = []
  let release: () => void
  const held = new Promise<void>((resolve) => {
    release = resolve
  })
  const { fleet, paid } = await start(async ({ player, source }) => {
    if (source.kind !== 'battle') return
    entered.push(player)
    await held
  })
  await Promise.all(playersNamed('p', 12).map((player) => endBounty(fleet, { payees: [player] })))
  await expect.poll(() => fleet.sql(0, 'SELECT battle_id FROM lasthit_outcomes')).toHaveLength(12)
  await expect.poll(() => entered.length).toBeGreaterThanOrEqual(6)
  expect((await callsOn(fleet).grant('ann', 5)).status).toBe(200)
  expect(entered).toHaveLength(6)

  release()
  await expect.poll(paid).toHaveLength(12)
})

test('a stuck player whom many battles owe is tried for one at a time, and holds up nobody', async () => {
  let entered = 0
  let release: () => void
  const held = new Promise<void>((resolve) => {
    release = resolve
  })
  const { fleet, paid, triesToLock } = await startCounting(async ({ player }) => {
    if (player !== SLOW) return
    entered++
    await held
  })
  await Promise.all(Array.from({ length: 6 }, () => endBounty(fleet, { payees: [SLOW] })))
  await expect.poll(() => fleet.tables.jobs(['pay'])).toHaveLength(6)
  await endBounty(fleet, { payees: ['ann'] })
  await expect.poll(paid).toEqual([{ player_id: 'ann' }])
  await expect.poll(() => entered).toBeGreaterThan(0)
  // Side by side, each of the other five would have tried many times by now.
  expect(triesToLock(SLOW)).toBeLessThan(5 * (entered + 1))
  release()
})
