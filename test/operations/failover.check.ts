import { expect, onTestFinished, test } from 'vitest'
import { idOn, withRedis } from '../ledger/calls.js'
import { COIN, grantStatus, hit, isBehind, RAID, recovered, until, untilOpen } from '../recover/support.js'
import { ATTACK, flatRaid, GEM, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'
import { replicatedPair } from './servers.js'

/** Two nodes, whose shard 0 is a replicated pair behind one address. */
async function setUp() {
  const pair = await replicatedPair()
  const address = await startProxy(pair.url)
  const { redisUrl, mysqlUrls } = await freshStores({ shards: 1 })
  const stores = { redisUrl, mysqlUrls: [address.url, ...mysqlUrls] }
  const fleet = await startFleet({ nodes: 2, stores, options: { actionsPerSecond: 1000 } })
  onTestFinished(() => fleet.stop().finally(address.stop))
  return { pair, address, fleet }
}

test('a replica that is promoted a second behind, in mid-fight, pays no second winner and acknowledges into no hole', async () => {
  const { pair, address, fleet } = await setUp()
  const [ann, bob, cat, late] = [1, 1, 0, 1].map((shard) => idOn(fleet, shard))
  const long = await fleet.create(flatRaid({ hp: 1e9 }), { id: idOn(fleet, 0) })
  const [here, there] = [idOn(fleet, 0), idOn(fleet, 1)]
  for (const id of [here, there]) await hit(fleet, await fleet.create(RAID, { id }), [ann, bob])
  // Before the lag, since a join that is lost ends its session.
  const players = await Promise.all([0, 1].map((node) => fleet.player(long, `fighter-${node}`, { node })))
  await pair.catchUp()
  await pair.lagBy(1)

  let fighting = true
  const seqs = [[], []]
  const fighters = seqs.map(async (acked, node) => {
    while (fighting) acked.push((await players[node].act(ATTACK)).seq)
  })
  await until(() => seqs.every((acked) => acked.length > 100))
  // Its delay is in whole seconds. Stopping it here makes sure that it lacks both kills.
  await pair.replica.admin('STOP SLAVE')
  for (const battle of [here, there]) await (await hit(fleet, battle, [cat]))[0].next('granted')
  await fleet.tables.untilPaid(there)
  await pair.primary.kill()
  await pair.promote()
  address.retarget(pair.replica.url)

  const segments = () => fleet.sql(0, 'SELECT battle_id, position FROM lasthit_segments')
  const promoted = await segments()
  expect((await (await fleet.knock(here, late, { attack: 5000, node: 1 })).refusal()).code).toBe(
    'unavailable',
  )
  for (const node of [0, 1]) {
    await until(() => isBehind(fleet, 0, node))
    expect([await grantStatus(fleet, 0, node), await grantStatus(fleet, 1, node)]).toEqual([503, 200])
  }
  expect(await segments()).toEqual(promoted)
  expect(await fleet.sql(0, 'SELECT 1 FROM lasthit_outcomes')).toEqual([])

  const answered = seqs.map((acked) => acked.length)
  expect((await recovered(fleet)).behind).toEqual([0])
  await untilOpen(fleet, [0, 1])
  await until(() => seqs.every((acked, index) => acked.length > answered[index] + 20))
  fighting = false
  await Promise.all(fighters)

  // Each fighter's last seq counts the hits that the log has, without those that were lost.
  const logged = seqs.reduce((sum, acked) => sum + acked.at(-1), 0)
  expect(logged).toBeLessThan(seqs.flat().length)
  expect((await fleet.battle(long)).state.hp).toBe(1e9 - 100 * logged)
  expect((await (await fleet.join(here, ann)).next('ended')).outcome.winner).toBe(cat)
  const twice = ({ item, amount }) => ({ item, amount: 2 * amount })
  expect(await fleet.inventory(cat)).toEqual([COIN, GEM].map(twice))
  expect(await fleet.inventory(ann)).toEqual([twice(COIN)])
  expect(await fleet.breaches()).toEqual([])
})

test('a crash and a switchover that lose nothing close no shard, and players on two nodes stay together', async () => {
  const { pair, address, fleet } = await setUp()
  const battle = await fleet.create(flatRaid({ hp: 1e9 }), { id: idOn(fleet, 0) })
  const sockets = [await fleet.join(battle, 'ann'), await fleet.join(battle, 'bob', { node: 1 })]
  const inboxes = new Set()
  let seq = 0
  const bothHit = async () => {
    seq++
    await Promise.all(sockets.map((socket) => socket.act(seq)))
    const inbox = await fleet.tables.redisKey(battle, 'inbox')
    inboxes.add(inbox)
    const listeners = () =>
      withRedis(fleet.settings.redisUrl, (redis) => redis.pubsub('NUMSUB', inbox.replace('inbox', 'news')))
    await expect.poll(async () => (await listeners())[1]).toBe(2)
  }
  await bothHit()

  // A server is known by the second in which it started.
  await until(async () => Number((await pair.primary.admin("SHOW STATUS LIKE 'Uptime'"))[0].Value) > 0)
  await pair.primary.kill()
  await pair.primary.restart()
  await untilPulse(fleet)
  await bothHit()

  for (const statement of ['STOP SLAVE', 'START SLAVE']) await pair.replica.admin(statement)
  await pair.primary.admin('SET GLOBAL read_only = 1')
  await pair.catchUp()
  await pair.promote()
  address.retarget(pair.replica.url)
  await untilPulse(fleet)
  await bothHit()

  expect(inboxes.size).toBe(3)
  expect(fleet.logs.filter(({ msg }) => msg.includes('back in time'))).toEqual([])
  expect((await fleet.battle(battle)).state.hp).toBe(1e9 - 600)
  expect(await recovered(fleet, { apply: false })).toMatchObject({ behind: [], repairs: 0 })
})

async function untilPulse(fleet) {
  const { beat } = await fleet.tables.pulse(0)
  await until(async () => (await fleet.tables.pulse(0)).beat > beat)
}
