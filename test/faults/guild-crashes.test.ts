import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import type { Stack } from '../../src/cli/stack/index.js'
import { putGuild, readGuild } from '../../src/features/guilds/guilds.js'
import { Membership } from '../../src/features/guilds/membership.js'
import { resolveBranch } from '../../src/features/guilds/xa/resolver.js'
import type { Shards } from '../../src/store/mysql/shards.js'
import { guildApi, idOn, openShards, preparedBranches, proxyShards } from '../guilds/support.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'
import { privateStores } from '../support/stores.js'

const [GUILD, PLAYER] = [0, 1]
/** Every step of the commit protocol, in order, with the server that it goes to. */
const STEPS = [
  [PLAYER, 'XA START'],
  [GUILD, 'insert into `lasthit_xa_decisions`'],
  [PLAYER, 'XA END'],
  [PLAYER, 'XA PREPARE'],
  [GUILD, 'ONE PHASE'],
  [PLAYER, 'XA COMMIT'],
]
const PREPARE = 3
const DECISION = 4

let stores: Stack
let fleet: Fleet
let shards: Shards
let membership: Membership
beforeAll(async () => {
  stores = await privateStores({ shards: 2, serverPerShard: true })
  fleet = await startFleet({ nodes: 0, stores })
  shards = openShards(stores.mysqlUrls)
  membership = new Membership(shards)
})
afterAll(async () => {
  await shards.close()
  await stores.stop()
})

/** A guild on one server and a player on the other, ready for a join or a leave. */
async function pairFor(kind) {
  const pair = { kind, guild: idOn(fleet, GUILD, 'g'), player: idOn(fleet, PLAYER, 'p') }
  await putGuild(shards, pair.guild, null)
  if (kind === 'leave') await membership.join(pair.guild, pair.player)
  return pair
}

function atEveryStep(more = [{}]) {
  const points = ['join', 'leave'].flatMap((kind) =>
    STEPS.flatMap((_, step) => more.map((one) => ({ kind, step, ...one }))),
  )
  return Promise.all(points.map(async (point) => ({ ...point, ...(await pairFor(point.kind)) })))
}

const holdAt = (proxies, step) => proxies[STEPS[step][0]].hold(STEPS[step][1])

/** Has a node that took no part resolve what is left, and checks both rows of each change. */
async function expectOutcomes(changes, tookEffect) {
  const node = await fleet.addNode()
  await expect.poll(() => preparedBranches(shards), { interval: 100 }).toEqual([])
  await node.close()
  for (const change of changes) {
    const { kind, guild, player } = change
    const member = tookEffect(change) === (kind === 'join')
    const found = {
      members: (await readGuild(shards, guild)).members.length,
      pointer: await membership.guildOf(player),
    }
    expect(found, JSON.stringify(change)).toEqual({ members: Number(member), pointer: member ? guild : null })
    // No lock is left behind, and a retry finishes the job.
    expect(await membership[kind](guild, player)).toBe(!tookEffect(change))
  }
  expect(await fleet.breaches()).toEqual([])
}

test('a node killed after any step of a join or a leave leaves both rows agreeing', async () => {
  const changes = await atEveryStep()
  const api = guildApi(fleet)
  // A node runs three changes between two shards at once, so each death serves three.
  for (let at = 0; at < changes.length; at += 3) {
    const behind = await proxyShards(stores.mysqlUrls)
    onTestFinished(behind.stop)
    const node = await spawnNode({ ...fleet.settings, mysqlUrls: behind.mysqlUrls })
    const batch = changes.slice(at, at + 3)
    // This node's resolver finishes what the last ones left, and its XA COMMIT must not spring the trap.
    if (batch.some(({ step }) => step > DECISION))
      await expect.poll(() => preparedBranches(shards)).toEqual([])
    const held = []
    for (const { kind, guild, player, step } of batch) {
      const holding = holdAt(behind.proxies, step)
      api[kind](guild, player, node).catch(() => {})
      held.push(await holding)
    }
    await node.kill()
    await Promise.all(held.map((request) => request.dropReply()))
  }
  await expectOutcomes(changes, ({ step }) => step >= DECISION)
})

test.each([
  ["guild's", GUILD],
  ["player's", PLAYER],
])('the %s server killed before or after any step leaves both rows agreeing', async (_, victim) => {
  const changes = await atEveryStep([{ executed: false }, { executed: true }])
  const coordinators = await Promise.all(
    changes.map(async () => {
      const behind = await proxyShards(stores.mysqlUrls)
      const own = openShards(behind.mysqlUrls)
      onTestFinished(() => own.close().then(behind.stop))
      await Promise.all(own.all.map((shard) => shard.ping()))
      return { proxies: behind.proxies, own: new Membership(own) }
    }),
  )
  const parked = await Promise.all(
    changes.map(async ({ kind, guild, player, step, executed }, at) => {
      const { proxies, own } = coordinators[at]
      const holding = holdAt(proxies, step)
      const answer = own[kind](guild, player).catch((error) => error.code)
      const held = await holding
      if (executed) await held.dropReply()
      return { answer, release: held.release }
    }),
  )
  await stores.mysqlServers[victim].kill()
  for (const { release } of parked) release()
  const answers = await Promise.all(parked.map(({ answer }) => answer))
  await stores.mysqlServers[victim].restart()

  // Only a change that had nothing left to do on the dead server can succeed.
  const succeeds = ({ step, executed }) => victim === GUILD && step > DECISION && !executed
  expect(answers).toEqual(changes.map((change) => succeeds(change) || 'unavailable'))
  await expect.poll(async () => (await preparedBranches(shards)).length).toBeGreaterThan(0)
  await expectOutcomes(changes, ({ step, executed }) =>
    executed ? step >= DECISION : step > (victim === PLAYER ? PREPARE : DECISION),
  )
})

test('a resolver waits for a decision that is still on its way', async () => {
  const { guild, player } = await pairFor('join')
  const behind = await proxyShards(stores.mysqlUrls)
  const own = openShards(behind.mysqlUrls)
  onTestFinished(() => own.close().then(behind.stop))
  const holding = holdAt(behind.proxies, DECISION)
  const answer = new Membership(own).join(guild, player).catch((error) => error.code)
  const { release } = await holding
  behind.proxies[PLAYER].cut()
  const [xid] = await preparedBranches(shards)
  const resolution = resolveBranch(shards, shards.all[PLAYER], xid)
  const waits = `SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO LIKE 'select%xa_decisions%' AND ID != CONNECTION_ID()`
  await expect.poll(() => fleet.sql(GUILD, waits)).toHaveLength(1)
  release()
  expect([await resolution, await answer]).toEqual(['committed', 'unavailable'])
  expect(await membership.guildOf(player)).toBe(guild)
})

test('a node that thaws after its branch was rolled back commits nothing', async () => {
  const change = await pairFor('join')
  const behind = await proxyShards(stores.mysqlUrls)
  const frozen = await spawnNode({ ...fleet.settings, mysqlUrls: behind.mysqlUrls })
  onTestFinished(() => frozen.kill().then(behind.stop))
  const holding = holdAt(behind.proxies, PREPARE)
  const answer = guildApi(fleet).join(change.guild, change.player, frozen)
  const { release } = await holding
  frozen.freeze()
  release()
  await expect.poll(() => preparedBranches(shards)).toHaveLength(1)
  const other = await fleet.addNode()
  await expect.poll(() => preparedBranches(shards), { interval: 100 }).toEqual([])
  await other.close()
  frozen.thaw()
  expect((await answer).status).toBe(503)
  await expectOutcomes([change], () => false)
})
