import { afterAll, beforeAll, expect, test } from 'vitest'
import { correctionJob } from '../../src/features/corrections/job.js'
import { withShards } from '../../src/offline.js'
import { cleanBattle } from '../../src/ops/erasure/clean-battle.js'
import { compactLog } from '../../src/ops/retention/compact-log.js'
import { raid } from '../../src/rules/index.js'
import { corrections } from '../../src/store/migrations/014-corrections.js'
import { erase, erasureOf, untilErased } from '../erasure/support.js'
import { withClockOff } from '../support/clock.js'
import { bell } from '../support/desk.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'
import { catalogFiles, correctionsOf, csvOf, heldBy, hit, publish, uploadOf, win } from './support.js'

let fleet: Fleet
const unpayable = new Set()
/** The next correction of each loses its connection. */
const cutOff = new Set()
let duringCorrection: (() => Promise<void>) | undefined
let hasDrifted = false
/** Its code changes with no new version. */
const drifting = {
  ...raid,
  name: 'drifting',
  rewards: (...given) => (hasDrifted ? [] : raid.rewards(...given)),
}

/** Its rewards need the state, and so the log. */
const stateful = {
  ...raid,
  name: 'stateful',
  rewards: (state, result, battle) => raid.rewards(state, { ...result, winner: state.killer }, battle),
}

/** Keeps `gold` in a table of the studio's. */
async function onGrant({ player, source, items }, transaction) {
  if (source.kind === 'battle' && unpayable.has(player)) throw new Error('not yet')
  if (source.kind === 'correction') await duringCorrection?.()
  if (source.kind === 'correction' && cutOff.delete(player))
    await transaction.query('KILL CONNECTION_ID()').catch(() => {})
  for (const { amount } of items.filter(({ item }) => item === 'gold')) {
    const change = 'INSERT INTO purses VALUES (?, ?) ON DUPLICATE KEY UPDATE gold = gold + VALUES(gold)'
    await transaction.query(change, [player, amount])
    const [[{ gold }]] = await transaction.query('SELECT gold FROM purses WHERE player = ?', [player])
    if (gold < 0) throw Object.assign(new Error('too poor'), { code: 'insufficient_balance' })
  }
}

beforeAll(async () => {
  fleet = await startFleet({
    options: { onGrant, externalItems: ['gold'], rules: [bell, stateful, drifting] },
  })
  await fleet.everywhere('CREATE TABLE purses (player VARCHAR(64) PRIMARY KEY, gold BIGINT)')
})
afterAll(async () => {
  const breaches = await fleet.breaches()
  await fleet.stop()
  expect(breaches).toEqual([])
})

const table = (rewards, hp = 100) => publish(fleet, catalogFiles(rewards, hp))
const spend = (player, item, amount) =>
  fleet.api(
    'POST',
    `/v1/players/${player}/spends`,
    { items: [{ item, amount }] },
    { headers: { 'idempotency-key': uniqueId() } },
  )
const reverse = (player, entry) =>
  fleet.api('PUT', `/v1/players/${player}/ledger/${entry}/reversal`, { reason: 'by hand' })
const players = (count) => Array.from({ length: count }, () => uniqueId('p'))

test('takes what was previewed, lists the shortfall, and corrects a battle that ends later', async () => {
  const [ann, bob, late] = [uniqueId('p'), '=HYPERLINK(1)', uniqueId('p')]
  const wrong = await table('prize,gem,100000')
  const [compacted] = [await win(fleet, ann), await win(fleet, ann)]
  const bobs = await win(fleet, bob)
  const open = await fleet.create({ catalog: 'oni' })
  await withShards(fleet.settings, (shards) => compactLog(shards.of(compacted), compacted))
  await spend(bob, 'gem', 40_000)
  const correction = correctionsOf(fleet, wrong)
  expect((await correction.start(wrong)).body.error.code).toBe('not_correctable')
  expect((await correction.start(wrong + 1)).body.error.code).toBe('revision_not_found')
  // Its HP would have let nobody win.
  const right = await table('prize,gem,100\nprize,coin,1', 5000)

  const preview = await correction.preview(right)
  expect(preview).toMatchObject({ number: 1, players: 2, battles: { previewed: 3, open: 1 } })
  expect(preview.totals).toEqual([
    { item: 'coin', pay: '3', take: '0', shortfall: '0' },
    { item: 'gem', pay: '0', take: '299700', shortfall: '39900' },
  ])
  expect(await heldBy(fleet, ann)).toEqual({ gem: 200_000 })
  const clicks = await Promise.all([correction.start(right), correction.start(right)])
  expect(clicks.map(({ status }) => status).sort()).toEqual([200, 202])
  const report = await correction.until(({ status }) => status === 'waiting')
  expect(report.differences).toEqual(preview.differences)
  expect([await heldBy(fleet, ann), await heldBy(fleet, bob)]).toEqual([{ coin: 2, gem: 200 }, { coin: 1 }])
  expect(await csvOf(fleet, `${correction.path}/corrections/1/differences.csv`)).toContain(
    `\n'${bob},gem,-99900,39900\r`,
  )
  const { battles } = (await fleet.api('GET', `/v1/players/${bob}/explain?battle=${bobs}`)).body
  expect(battles[0].verdict).toBe('corrected')
  expect(battles[0].findings[0].text).toMatch(/took back 60000 "gem" at .* no longer had the other 39900/)

  await hit(fleet, open, late)
  await correction.until(({ status }) => status === 'done')
  expect(await heldBy(fleet, late)).toEqual({ coin: 1, gem: 100 })
})

test('keeps watching for late battles, though the clock of the node that looks is hours ahead', async () => {
  const wrong = await table('prize,gem,9')
  await win(fleet, uniqueId('p'))
  await correctionsOf(fleet, wrong).apply(await table('prize,gem,1'))
  const look = (shards) => correctionJob({ shards }).run([{ key: `${wrong}` }])
  const result = await withClockOff(2 * 3_600_000, () => withShards(fleet.settings, look))
  expect(result).toHaveProperty('againInMs')
})

test.each(['whole', 'pruned'])('keeps what the dice gave each player, with a log that is %s', async (log) => {
  const drops = (scale) => `prize,gem,1\ndrops,horn,${scale},1\ndrops,claw,${2 * scale},1\ndrops,,,1`
  const all = players(12)
  const wrong = await table(drops(1000), 100 * all.length)
  const battle = await win(fleet, ...all)
  if (log === 'pruned') await fleet.tables.retireLog(battle)
  const holdings = () => Promise.all(all.map((player) => heldBy(fleet, player)))
  const scaled = JSON.parse(JSON.stringify(await holdings()).replaceAll('000', ''))
  await correctionsOf(fleet, wrong).apply(await table(drops(1)))
  expect(await holdings()).toEqual(scaled)
})

test('waits for a grant that is pending, and for that player alone', async () => {
  const [stuck, other] = players(2)
  const wrong = await table('prize,coin,1\ndrops,gem,500', 200)
  unpayable.add(stuck)
  const battle = await fleet.create({ catalog: 'oni' })
  await hit(fleet, battle, stuck, other)
  await expect.poll(() => heldBy(fleet, other)).toMatchObject({ gem: 500 })
  const [correction, right] = [correctionsOf(fleet, wrong), await table('prize,coin,1\ndrops,gem,5')]
  await expect
    .poll(async () => (await correction.preview(right)).totals)
    .toEqual([{ item: 'gem', pay: '0', take: '990', shortfall: '0' }])
  await correction.start(right)
  expect(await correction.until((now) => now.players > 0)).toMatchObject({
    status: 'correcting',
    differences: [{ player: other }],
  })
  unpayable.clear()
  await fleet.tables.retryNow('pay')
  await correction.until(({ status }) => status === 'done')
  expect(await heldBy(fleet, stuck)).toEqual({ gem: 5 })
})

test('takes a lost connection for an outage, and not for an error to log', async () => {
  const [player] = players(1)
  const wrong = await table('prize,gem,7')
  await win(fleet, player)
  cutOff.add(player)
  await correctionsOf(fleet, wrong).apply(await table('prize,gem,8'))
  expect([cutOff.size, await heldBy(fleet, player)]).toEqual([0, { gem: 8 }])
  expect(fleet.logs.filter(({ msg, kind }) => msg === 'a job failed' && kind === 'correct')).toEqual([])
})

test('leaves alone a grant that was reversed, and a corrected one can’t be reversed', async () => {
  const [before, after] = players(2)
  const wrong = await table('prize,gem,900\ndrops,gem,70')
  for (const player of [before, after]) await win(fleet, player)
  await reverse(before, 1)
  await correctionsOf(fleet, wrong).apply(await table('prize,gem,9\ndrops,gem,7'))
  expect([await heldBy(fleet, before), await heldBy(fleet, after)]).toEqual([{ gem: 7 }, { gem: 16 }])
  expect((await reverse(before, 1)).status).toBe(200)
  for (const entry of [1, 3]) expect((await reverse(after, entry)).body.error.code).toBe('not_reversible')
})

test('starts a second correction from what the first really moved, and a late retry of the first does nothing', async () => {
  const [saver, spender] = players(2)
  const wrong = await table('prize,gem,1000')
  for (const player of [saver, spender]) await win(fleet, player)
  await spend(spender, 'gem', 700)
  const [first, second] = [await table('prize,gem,10'), await table('prize,gem,800')]
  const correction = correctionsOf(fleet, wrong)
  const gems = async () => [(await heldBy(fleet, saver)).gem, (await heldBy(fleet, spender)).gem]
  await correction.apply(first)
  expect(await correction.preview(first)).toMatchObject({ number: 1, started: true, differences: [] })
  for (const number of [1, 3])
    expect((await correction.start(second, number)).body.error.code).toBe('not_previewed')
  expect((await correctionsOf(fleet, second).start(first)).body.error.code).toBe('not_correctable')
  await correction.apply(second, 2)
  expect(await gems()).toEqual([800, 100])
  expect(await correction.start(first, 1)).toMatchObject({ status: 200, body: { status: 'superseded' } })
  await correction.apply(wrong, 3)
  expect(await gems()).toEqual([1000, 300])
})

test('takes as much of an external item as onGrant allows, and lets no reversal in meanwhile', async () => {
  const [player] = players(1)
  const wrong = await table('prize,gold,100000')
  await win(fleet, player)
  await spend(player, 'gold', 12_345)
  let rival: unknown
  duringCorrection = async () => {
    duringCorrection = undefined
    const lock = 'SELECT 1 FROM lasthit_players WHERE player_id = ? FOR UPDATE NOWAIT'
    rival = await fleet.sql(fleet.shardOf(player), lock, [player]).catch(({ message }) => message)
  }
  const { differences } = await correctionsOf(fleet, wrong).apply(await table('prize,gold,100'))
  expect(differences).toEqual([{ player, item: 'gold', due: -99_900, shortfall: 12_245 }])
  expect(rival).toMatch(/lock/i)
  expect(await fleet.everywhere('SELECT gold FROM purses WHERE player = ?', [player])).toMatchObject([
    { gold: 0 },
  ])
})

test('does not take a change of the rules for a change of the table', async () => {
  const [player] = players(1)
  const files = (amount) => [
    uploadOf('bosses.csv', 'id,rules,hp,variance,rewards.winner\noni,drifting,1,0,prize'),
    uploadOf('rewards.csv', `id,item,amount\nprize,gem,${amount}`),
  ]
  const correction = correctionsOf(fleet, await publish(fleet, files(60)))
  const battle = await win(fleet, player)
  const right = await publish(fleet, files(6))
  hasDrifted = true
  const { skipped } = await correction.apply(right).finally(() => (hasDrifted = false))
  expect(skipped).toEqual([{ battle, why: 'the rules do not give its stored outcome' }])
  expect(await heldBy(fleet, player)).toEqual({ gem: 60 })
})

test('lists the battles that it can’t correct, and is done with those that are voided or cancelled later', async () => {
  const [player] = players(1)
  const bosses = (...rows) =>
    uploadOf('bosses.csv', ['id,rules,hp,variance,rewards.winner,durationMs', ...rows].join('\n'))
  const oni = 'oni,raid,1,0,prize'
  const prize = (amount) => uploadOf('rewards.csv', `id,item,amount\nprize,gem,${amount}`)
  const wrong = await publish(fleet, [bosses(oni, 'bell,bell', 'gone,raid,1,0,prize'), prize(50)])
  const [gone, cancelled, jammed] = await Promise.all(
    ['gone', 'oni', 'bell'].map((catalog) => fleet.create({ catalog })),
  )
  await hit(fleet, gone, player)
  await fleet.tables.untilPaid(gone)
  const pruned = await fleet.create({ catalog: 'bell' })
  await (await fleet.join(pruned, player)).act(1, 'ring')
  await fleet.tables.untilPaid(pruned)
  await fleet.tables.retireLog(pruned)
  await (await fleet.join(jammed, player)).act(1, 'jam')
  const right = await publish(fleet, [bosses(oni, 'bell,bell,,,,90000'), prize(5)])
  const correction = correctionsOf(fleet, wrong)
  await correction.start(right)
  await correction.until(({ status }) => status === 'waiting')

  await fleet.api('POST', `/v1/battles/${cancelled}/cancel`, { reason: 'a test' })
  await expect
    .poll(async () => (await fleet.api('POST', `/v1/battles/${jammed}/void`, { reason: 'a test' })).status)
    .toBe(200)
  const { battles, skipped } = await correction.until(({ status }) => status === 'done')
  expect(battles).toEqual({ corrected: 2, skipped: 2, left: 0, open: 0 })
  expect(Object.fromEntries(skipped.map(({ battle, why }) => [battle, why]))).toEqual({
    [gone]: `revision ${right} has no raid "gone"`,
    [pruned]: expect.stringMatching(/^its log is pruned, and /),
  })
  expect(await heldBy(fleet, player)).toEqual({ gem: 150 })
})

test('an erasure keeps a battle’s log until the others in it are corrected', async () => {
  const [erased, winner] = players(2)
  const files = (amount) => [
    uploadOf('bosses.csv', 'id,rules,hp,variance,critChance,rewards.winner\noni,stateful,200,0,0,prize'),
    uploadOf('rewards.csv', `id,item,amount\nprize,gem,${amount}`),
  ]
  const correction = correctionsOf(fleet, await publish(fleet, files(900)))
  const battle = await fleet.create({ catalog: 'oni' })
  await correction.start(await publish(fleet, files(9)))
  unpayable.add(winner)
  await hit(fleet, battle, erased, winner)
  await correction.until(({ status }) => status === 'correcting')
  await fleet.tables.untilNoJobs(['settle', 'copy-outcome'], battle)
  await erase(fleet, erased)
  await fleet.tables.skipErasureWaits()
  const settings = { keepLogsMs: 0, spectatorDelayMs: 0 }
  await withShards({ ...fleet.settings, rules: [stateful] }, (shards, rules) =>
    cleanBattle({ shards, rules, settings }, shards.of(battle), battle),
  )
  expect(await erasureOf(fleet, erased)).toMatchObject({ battles: 1, replays: 1 })

  unpayable.clear()
  await fleet.tables.retryNow('pay')
  await untilErased(fleet, erased)
  expect(await heldBy(fleet, winner)).toEqual({ gem: 9 })
})

test('the audit finds a record that disagrees with the ledger', async () => {
  const [player] = players(1)
  const wrong = await table('prize,gem,21')
  await win(fleet, player)
  await correctionsOf(fleet, wrong).apply(await table('prize,gem,20'))
  const shift = (by) =>
    fleet.tables.damage('UPDATE lasthit_corrected_items SET moved = moved + ? WHERE player_id = ?', [
      by,
      player,
    ])
  await shift(1)
  expect(await fleet.breaches()).toEqual([expect.stringMatching(/moved 0 of "gem" .* the ledger has -1$/)])
  await shift(-1)
})

test('the migration finds the revision of each battle from before it', async () => {
  const wrong = await table('prize,gem,31')
  await win(fleet, uniqueId('p'))
  await fleet.create()
  await fleet.tables.damage('UPDATE lasthit_battles SET catalog_revision = NULL')
  await withShards(fleet.settings, ({ all }) =>
    Promise.all(all.map((shard) => shard.use(corrections.up, 60_000))),
  )
  const { battles } = await correctionsOf(fleet, wrong).preview(await table('prize,gem,30'))
  expect(battles).toMatchObject({ previewed: 1, open: 0 })
})
