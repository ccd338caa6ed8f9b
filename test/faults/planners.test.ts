import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { applyCorrection } from '../../src/features/corrections/apply.js'
import { latestCorrection, startCorrection } from '../../src/features/corrections/correction.js'
import { reshard } from '../../src/index.js'
import { folderWith } from '../catalog/support.js'
import { callsOn, idOn } from '../ledger/calls.js'
import { securedBy, withoutNode } from '../ops/support.js'
import { catalogFiles, correctionsOf, heldBy, hit, publish, uploadOf, win } from '../planners/support.js'
import { dump, load, recovered, until, untilSettled } from '../recover/support.js'
import { fleetWithSpares, movingId } from '../reshard/support.js'
import { startFleet } from '../support/fleet.js'
import { BINARY, environmentOf, runCli, spawnNode } from '../support/node-process.js'
import { startProxy } from '../support/proxy.js'

const [WRONG, RIGHT] = [catalogFiles('prize,gem,100000'), catalogFiles('prize,gem,100\nprize,coin,1')]
const CORRECTED = { coin: 1, gem: 100 }

async function start() {
  const fleet = await startFleet()
  onTestFinished(fleet.stop)
  return fleet
}

/** Settings under which the second shard's first commit is held back. */
async function holdingCommit(fleet) {
  const [first, second] = fleet.settings.mysqlUrls
  const proxy = await startProxy(second)
  onTestFinished(proxy.stop)
  return { settings: { ...fleet.settings, mysqlUrls: [first, proxy.url] }, hold: () => proxy.hold(/COMMIT$/) }
}

test('a correction that is killed halfway and run twice moves each item once', async () => {
  const fleet = await start()
  await publish(fleet, WRONG)
  const players = Array.from({ length: 12 }, (_, n) => idOn(fleet, n < 10 ? 0 : 1))
  const battles = await Promise.all(players.map((player) => win(fleet, player)))
  await publish(fleet, RIGHT)
  await fleet.nodes[0].close()
  const moves = async () =>
    (await Promise.all(battles.map(fleet.ledgerOf)))
      .flat()
      .filter(({ amount }) => amount !== 100_000)
      .map(({ player, item, amount }) => `${player},${item},${amount}`)
      .sort()
  const expected = players.flatMap((player) => [`${player},coin,1`, `${player},gem,-99900`]).sort()
  const args = ['correct', '--wrong', '1', '--right', '2']
  const apply = [...args, '--apply', '--reason', 'a wrong table']

  const csv = join(await folderWith(), 'differences.csv')
  const { stdout } = await runCli([...args, '--csv', csv], fleet.settings)
  expect(stdout).toContain('"oni" rewards.winner.0.amount: 100000 -> 100')
  expect(stdout).toContain(`"${players[0]}": take 99900 "gem"`)
  expect((await readFile(csv, 'utf8')).split('\r\n').slice(1, -1).sort()).toEqual(
    expected.map((row) => `${row},0`),
  )
  expect(await moves()).toEqual([])

  const { settings, hold } = await holdingCommit(fleet)
  const held = hold()
  const child = spawn(process.execPath, [BINARY, ...apply], { env: environmentOf(settings) })
  const exited = once(child, 'exit')
  const commit = await held
  await until(async () => (await moves()).length > 0)
  child.kill('SIGKILL')
  await exited
  expect((await moves()).length).toBeLessThan(expected.length)
  commit.release()

  const runs = await Promise.all([runCli(apply, fleet.settings), runCli(apply, fleet.settings)])
  expect(runs).toMatchObject([{ status: 0 }, { status: 0 }])
  expect(await moves()).toEqual(expected)
  const logged = await fleet.sql(0, `SELECT reason FROM lasthit_staff_log WHERE action = 'lasthit correct'`)
  expect(logged).toEqual(Array(3).fill({ reason: 'a wrong table' }))
  expect(await fleet.breaches()).toEqual([])
})

test('another node finishes an uploaded batch whose node is killed halfway', async () => {
  const fleet = await startFleet({ nodes: 0 })
  onTestFinished(fleet.stop)
  const { settings, hold } = await holdingCommit(fleet)
  const node = await spawnNode(settings)
  onTestFinished(async () => void (await node.kill()))
  const rows = Array.from({ length: 600 }, (_, n) => `player-${n},gem,100`)
  const file = uploadOf('gifts.csv', ['player,item,amount', ...rows].join('\n'))
  const paid = async () =>
    (await fleet.ledgerOf('sorry')).map(({ player, item, amount }) => `${player},${item},${amount}`)
  const { digest } = (await fleet.api('POST', '/v1/compensations/sorry/preview', { file }, { node })).body
  const held = hold()
  await fleet.api('POST', '/v1/compensations/sorry/runs', { file, digest }, { node })
  const commit = await held
  await until(async () => (await paid()).length > 0)
  await node.kill()
  expect((await paid()).length).toBeLessThan(rows.length)
  commit.release()

  await fleet.addNode()
  await until(
    async () => (await fleet.api('GET', `/v1/compensations/sorry/runs/${digest}`)).body.status === 'paid',
  )
  expect((await paid()).sort()).toEqual(rows.sort())
})

test('after a restore, a correction is repeated for those who lost it, and for nobody else', async () => {
  const fleet = await start()
  const players = [idOn(fleet, 0), idOn(fleet, 1)]
  await publish(fleet, WRONG)
  for (const player of players) {
    const battle = await fleet.create({ catalog: 'oni' }, { id: idOn(fleet, 0) })
    await hit(fleet, battle, player)
    await untilSettled(fleet, battle)
  }
  const backup = await dump(fleet.settings.mysqlUrls[1])
  await correctionsOf(fleet, 1).apply(await publish(fleet, RIGHT))
  await fleet.nodes.pop().close()
  await load(fleet.settings.mysqlUrls[1], backup)

  expect((await recovered(fleet)).behind).toEqual([1])
  await fleet.addNode()
  await correctionsOf(fleet, 1).until(({ status }) => status === 'done')
  for (const player of players) expect(await heldBy(fleet, player)).toEqual(CORRECTED)
  expect(await fleet.breaches()).toEqual([])
})

test('a correction takes a new number when the first shard has lost the one before it', async () => {
  const fleet = await start()
  const player = idOn(fleet, 1)
  await publish(fleet, WRONG)
  await win(fleet, player)
  const correction = correctionsOf(fleet, 1)
  await correction.apply(await publish(fleet, catalogFiles('prize,gem,7')))
  await fleet.tables.damage('DELETE FROM lasthit_corrections')

  const right = await publish(fleet, RIGHT)
  await correction.apply(right, (await correction.preview(right)).number)
  expect(await heldBy(fleet, player)).toEqual(CORRECTED)
})

test('a correction goes on after a reshard', async () => {
  const { fleet, grown, stores } = await fleetWithSpares({ nodes: 1 })
  const [early, late] = [movingId('p', 0), movingId('p', 1)]
  await publish(fleet, WRONG)
  await win(fleet, early)
  const open = await fleet.create({ catalog: 'oni' }, { id: movingId('b', 0) })
  await correctionsOf(fleet, 1).start(await publish(fleet, RIGHT))
  await correctionsOf(fleet, 1).until(({ status }) => status === 'waiting')
  await fleet.stop()
  await reshard(grown, { action: 'apply' })

  const next = await startFleet({ stores })
  onTestFinished(next.stop)
  await hit(next, open, late)
  expect(await correctionsOf(next, 1).until(({ status }) => status === 'done')).toMatchObject({ players: 2 })
  for (const player of [early, late]) expect(await heldBy(next, player)).toEqual(CORRECTED)
  expect(await next.breaches()).toEqual([])
})

test('a correction that is superseded moves nothing, and the loss of the next one’s moves would be noticed', async () => {
  const fleet = await start()
  await publish(fleet, catalogFiles('prize,gem,1000'))
  const battle = await fleet.create({ catalog: 'oni' }, { id: idOn(fleet, 0) })
  await hit(fleet, battle, idOn(fleet, 1))
  await untilSettled(fleet, battle)
  for (const amount of [10, 800]) await publish(fleet, catalogFiles(`prize,gem,${amount}`))

  await withoutNode(fleet, async (shards, rules) => {
    const begin = async (number, right) =>
      (await startCorrection(shards, { revision: 1, number, right, reason: 'a test', startedBy: 'ann' }))
        .correction
    const [first, second] = [await begin(1, 2), await begin(2, 3)]
    await applyCorrection({ shards, rules }, first)
    expect(await securedBy(fleet, () => applyCorrection({ shards, rules }, second))).toContain(1)
  })
  expect((await fleet.ledgerOf(battle)).map(({ amount }) => amount)).toEqual([1000, -200])
})

test('a correction that is repeated does not take its shortfall from what the player has earned since', async () => {
  const fleet = await start()
  const player = idOn(fleet, 1)
  await publish(fleet, catalogFiles('prize,gem,1000'))
  await win(fleet, player)
  await callsOn(fleet).spend(player, 700)
  await correctionsOf(fleet, 1).apply(await publish(fleet, catalogFiles('prize,gem,10')))
  await callsOn(fleet).grant(player, 50)

  await withoutNode(fleet, async (shards, rules) => {
    // As if the node had died before it marked the battle.
    await fleet.tables.damage('UPDATE lasthit_battles SET corrected = 0')
    expect(await applyCorrection({ shards, rules }, await latestCorrection(shards, 1))).toEqual([])
  })
  expect(await fleet.everywhere('SELECT amount FROM lasthit_balances')).toMatchObject([{ amount: 50 }])
})
