import { describe, test } from 'vitest'
import { createServer, reshard } from '../../src/index.js'
import { cleanBattle } from '../../src/ops/erasure/clean-battle.js'
import { finishErasure } from '../../src/ops/erasure/erase-player.js'
import { markBattles } from '../../src/ops/erasure/mark-battles.js'
import { columnsWith, erase, erasureOf, hurry, somebody, until, untilErased } from '../erasure/support.js'
import { HOUR_MS } from '../events/support.js'
import { proxyShards } from '../guilds/support.js'
import { playRaid } from '../ledger/calls.js'
import { securedBy, withoutNode } from '../ops/support.js'
import { dump, load, RAID, recovered, setUp, untilOpen, untilSettled } from '../recover/support.js'
import { fleetWithSpares, movingId } from '../reshard/support.js'
import { idOn, rowOf } from '../support/desk.js'
import { startFleet } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'

/** An ended raid in which the player hit three times. */
async function winRaid(fleet, { id: player, claims }, id, node = 0) {
  await fleet.create(RAID, { id, node })
  const socket = await fleet.join(id, player, { claims, node })
  for (const seq of [1, 2, 3]) await socket.act(seq)
  await untilSettled(fleet, id)
  socket.close()
  return id
}

test('an erasure whose node is killed at each of its steps ends the same', async (context) => {
  const { expect } = context
  const fleet = await setUp(context, { nodes: 0 })
  const { proxies, mysqlUrls, stop } = await proxyShards(fleet.settings.mysqlUrls)
  context.onTestFinished(stop)
  const zoe = somebody(idOn(fleet, 0))
  const first = await createServer(fleet.settings)
  const battle = await winRaid(fleet, zoe, idOn(fleet, 1), first)
  const items = await fleet.inventory(zoe.id, first)
  await first.close()

  const steps = [
    [1, /insert into `lasthit_erasures`/],
    [1, /UPDATE lasthit_0_pulse AS p/],
    [1, /update `lasthit_erased_battles` set `stage` = 'retired'/],
    [1, /delete from `lasthit_checkpoints`/],
    [0, /insert into `lasthit_outcome_copies`/],
    [0, /update `lasthit_erasures` set `finished_at`/],
  ] as const
  for (const [index, [shard, step]] of steps.entries()) {
    let reached = false
    void proxies[shard].hold(step).then(() => {
      reached = true
    })
    // The battle's job runs beside the player's, and would take a later step before the kill.
    const killed = new AbortController()
    for (const [at, later] of steps.slice(index + 1)) void proxies[at].hold(later, killed.signal)
    const node = await spawnNode({ ...fleet.settings, mysqlUrls })
    // It is asked for once, and never answered.
    if (index === 0) erase(fleet, zoe.id, node).catch(() => {})
    await hurry(fleet, () => reached).finally(node.kill)
    killed.abort()
    expect(await fleet.breaches(), `${step}`).toEqual([])
  }

  await fleet.addNode()
  await untilErased(fleet, zoe.id)
  expect(await columnsWith(fleet.settings.mysqlUrls, zoe.traces)).toEqual([])
  expect(await fleet.inventory(zoe.id)).toEqual(items)
  expect((await fleet.battle(battle)).outcome.winner).toBe(zoe.id)
  expect(await fleet.breaches()).toEqual([])
}, 300_000)

describe.concurrent('a restore from before an erasure', () => {
  test.for([
    ['the player’s shard', 0],
    ['another shard', 1],
  ])('of %s does not bring the name back', async ([, shard], context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const zoe = somebody(idOn(fleet, 0))
    const battles = [await winRaid(fleet, zoe, idOn(fleet, 0)), await winRaid(fleet, zoe, idOn(fleet, 1))]
    const { mysqlUrls } = fleet.settings
    const backup = await dump(mysqlUrls[shard])
    await erase(fleet, zoe.id)
    await untilErased(fleet, zoe.id)

    await load(mysqlUrls[shard], backup)
    expect(await columnsWith(mysqlUrls, zoe.traces)).toContain('lasthit_outcome_copies.body')
    await until(async () => (await fleet.tables.pulse(shard)).behind)
    expect((await recovered(fleet)).said).toContain(`Repair: Player "${zoe.id}" is erased again.`)
    await untilOpen(fleet)
    for (const battle of battles) {
      const { state } = await fleet.battle(battle)
      expect(state.players).toMatchObject([{ name: zoe.id }])
    }
    await untilErased(fleet, zoe.id)
    expect(await columnsWith(mysqlUrls, zoe.traces)).toEqual([])
    expect(await fleet.breaches()).toEqual([])
  })
})

test('an erasure goes on across a reshard, and the new shard knows of it', async ({
  expect,
  onTestFinished,
}) => {
  const { fleet, stores, grown } = await fleetWithSpares({ nodes: 1 })
  const zoe = somebody(movingId('p', 0))
  await winRaid(fleet, zoe, movingId('b', 1))
  const running = await fleet.create(RAID, { id: movingId('b', 0) })
  await fleet.join(running, zoe.id, zoe)
  await until(async () => (await erasureOf(fleet, zoe.id)).battles === 2)
  await erase(fleet, zoe.id)
  await fleet.stop()
  await reshard(grown, { action: 'apply' })

  const after = await startFleet({ stores })
  onTestFinished(after.stop)
  const later = await after.create(RAID, { id: movingId('b', 0) })
  await after.join(later, zoe.id, zoe)
  expect((await after.battle(running)).state.players).toMatchObject([{ name: zoe.id }])
  await after.api('POST', `/v1/battles/${running}/cancel`, { reason: 'a test' })
  await untilErased(after, zoe.id)
  expect(await columnsWith(stores.mysqlUrls, zoe.traces)).toEqual([])
  expect(await after.breaches()).toEqual([])
})

test('an erasure keeps a log while a delayed feed or a settlement needs it', async (context) => {
  const { expect } = context
  const fleet = await setUp(context)
  const battle = await playRaid(fleet, undefined, { zoe: 100 })
  await untilSettled(fleet, battle)
  await fleet.tables.untilSettled(battle)

  await withoutNode(fleet, async (shards, rules) => {
    const isRetired = async (spectatorDelayMs) => {
      const settings = { keepLogsMs: 0, spectatorDelayMs }
      await cleanBattle({ shards, rules, settings }, shards.of(battle), battle)
      return (await rowOf(fleet, battle)).pruned === 1
    }
    await markBattles(shards.of(battle), 'zoe')
    await fleet.tables.skipErasureWaits()
    expect(await isRetired(HOUR_MS)).toBe(false)
    await fleet.tables.queueJob(battle, 'settle')
    expect(await isRetired(0)).toBe(false)
    await fleet.tables.damage(`DELETE FROM lasthit_jobs WHERE kind = 'settle'`)
    expect(await isRetired(0)).toBe(true)
  })
})

test('an erasure is not finished while a join may still be on its way, and its loss would be noticed', async (context) => {
  const { expect } = context
  const fleet = await setUp(context)
  const requestAt = (time) => fleet.tables.damage('UPDATE lasthit_erasures SET requested_at = ?', [time])
  await withoutNode(fleet, async (shards) => {
    const finish = () => finishErasure(shards, { owner: 'zoe', attempt: 1 })
    await fleet.tables.recordErasure('zoe')
    // Recent, however long this test takes.
    await requestAt(Date.now() + HOUR_MS)
    expect(await finish()).toHaveProperty('againInMs')
    await requestAt(Date.now() - HOUR_MS)
    expect(await securedBy(fleet, finish)).toEqual([0, 1])
  })
})
