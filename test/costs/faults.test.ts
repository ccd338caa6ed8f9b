import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { reshard } from '../../src/index.js'
import { takeHold } from '../../src/ledger/holds/take.js'
import { openShards } from '../guilds/support.js'
import { fleetWithSpares, movingId } from '../reshard/support.js'
import { idOn, metric, startBreakableFleet, until } from '../support/desk.js'
import { startFleet } from '../support/fleet.js'
import { COSTS, ELIXIR, itemsOf, movesOf, order, paidRaid, playerWith } from './support.js'

let fleet: Awaited<ReturnType<typeof startBreakableFleet>>
beforeAll(async () => {
  fleet = await startBreakableFleet()
})
afterAll(() => fleet.stop())

/** A player on the shard that can break, who is knocked out in a raid on the one that can't. */
async function knockedOut() {
  const ann = await playerWith(fleet, { bp: 3, elixir: 1 }, idOn(fleet, 1, 'p'))
  const id = await fleet.create(paidRaid(), { id: idOn(fleet, 0) })
  const socket = await fleet.join(id, ann)
  await socket.act(1)
  await fleet.tables.untilNoJobs(['hold'], ann)
  return { ann, id, socket }
}

/** Takes an entry cost, as a node does that dies before the join is logged. */
async function takeAndDie(player, battle) {
  const shards = openShards(fleet.settings.mysqlUrls)
  const request = { player, battle, reason: 'join', items: COSTS.join, needs: 'raid 1' }
  await takeHold(shards.of(player), { ...request, purpose: 'join' }, {}).finally(() => shards.close())
}

/** Runs out the claims on a player's holds until `done`, as if their node had died long ago. */
function abandonHolds(player, done) {
  return until(() => fleet.tables.ageJobs(player, 60_000).then(done))
}

test('a last elixir that is held for a try whose answer was lost comes back, and is drunk once', async () => {
  const { ann, socket } = await knockedOut()
  const holding = fleet.proxy.hold('insert into `lasthit_holds`')
  const ack = socket.act(2, ELIXIR)
  const insert = await holding
  const committing = fleet.proxy.hold(/COMMIT$/, undefined, insert.link)
  insert.release()
  await (await committing).dropReply()
  expect((await ack).result).toMatchObject({ restored: 1000 })
  expect((await movesOf(fleet, ann)).slice(1)).toEqual([
    'cost -1 elixir elixir',
    'refund 1 elixir unused',
    'cost -1 elixir elixir',
  ])
})

test('while a player’s shard is down their actions wait behind the paid one, and nobody else’s do', async () => {
  const { ann, id, socket } = await knockedOut()
  const bob = await fleet.join(id, await playerWith(fleet, { bp: 3 }, idOn(fleet, 0, 'p')))
  fleet.proxy.refuse()
  const acks = Promise.all([socket.act(2, ELIXIR), socket.act(3)])
  expect((await bob.act(1)).result).toBeDefined()
  expect(socket.all('ack')).toHaveLength(1)
  await fleet.proxy.resume()
  expect((await acks).map(({ error }) => error)).toEqual([undefined, undefined])
  expect(await itemsOf(fleet, ann)).toEqual({})
})

test('a creation that arrives after the host’s refund makes no battle', async () => {
  const [host, id] = [await playerWith(fleet, { stamina: 50 }, idOn(fleet, 0, 'p')), idOn(fleet, 1)]
  const holding = fleet.proxy.hold('insert into `lasthit_battles`')
  const reply = fleet.api('PUT', `/v1/battles/${id}`, paidRaid({ host }))
  const insert = await holding
  await abandonHolds(host, async () => (await itemsOf(fleet, host)).stamina === 50)
  insert.release()
  expect((await reply).status).toBe(503)
  expect((await fleet.api('GET', `/v1/battles/${id}`)).status).toBe(404)
  expect((await fleet.api('GET', `/v1/players/${host}/explain`)).body.battles).toEqual([])
})

test('a creation whose commit was not answered keeps its host’s cost', async () => {
  const [host, id] = [await playerWith(fleet, { stamina: 50 }, idOn(fleet, 0, 'p')), idOn(fleet, 1)]
  const holding = fleet.proxy.hold('insert into `lasthit_host_holds`')
  const reply = fleet.api('PUT', `/v1/battles/${id}`, paidRaid({ host }))
  const insert = await holding
  const committing = fleet.proxy.hold(/COMMIT$/, undefined, insert.link)
  insert.release()
  await (await committing).dropReply()
  expect((await reply).status).toBe(503)
  expect(await fleet.battle(id)).toMatchObject({ host })
  expect(await movesOf(fleet, host)).toEqual(['cost -50 stamina host'])
})

test('a player who hangs up while their entry is being taken has it back, and no seat', async () => {
  const ann = await playerWith(fleet, { bp: 3 }, idOn(fleet, 1, 'p'))
  const id = await fleet.create(paidRaid(), { id: idOn(fleet, 0) })
  const holding = fleet.proxy.hold('insert into `lasthit_holds`')
  const socket = await fleet.knock(id, ann)
  const insert = await holding
  const sockets = () => metric(fleet, 'lasthit_sockets{role="player"}')
  const before = await sockets()
  socket.close()
  await until(async () => (await sockets()) < before)
  insert.release()
  await until(async () => (await fleet.tables.holdsOf(id)).length > 0)
  await fleet.tables.untilNoJobs(['hold'], ann)
  expect(await movesOf(fleet, ann)).toEqual(['cost -3 bp join', 'refund 3 bp unused'])
  expect(await fleet.battle(id)).toMatchObject({ state: { players: [] } })
})

test('a player who comes back while another’s hit is being committed gets their private view in `joined`', async () => {
  const id = await fleet.create(paidRaid({ costs: {} }), { id: idOn(fleet, 1) })
  const [bob] = [await fleet.join(id, 'bob'), await fleet.join(id, 'ann')]
  const back = await fleet.connect(`/v1/play?battle=${id}`)
  const token = await fleet.ticket('ann')
  const holding = fleet.proxy.hold(new RegExp(`insert into .lasthit_segments.*${id}`))
  const ack = bob.act(1)
  const insert = await holding
  back.send({ type: 'join', token })
  await fleet.battle(await fleet.create(paidRaid(), { id: idOn(fleet, 0) }))
  insert.release()
  await ack
  expect((await back.next('joined')).privateView).toEqual({ readyAtMs: {} })
})

test('the job of a dead node keeps the holds that were used, and returns one that no log saw, also once it is pruned', async () => {
  const [host, ann] = [await playerWith(fleet, { stamina: 50 }), await playerWith(fleet, { bp: 6 })]
  const id = await fleet.create(paidRaid({ host, config: { hp: 100 } }))
  const socket = await fleet.join(id, ann)
  await fleet.tables.untilNoJobs(['hold'])
  for (const { player_id, hold } of await fleet.tables.holdsOf(id))
    await fleet.tables.queueJob(player_id, 'hold', { key: `${hold} ${id}`, needs: 'raid 1' })
  await fleet.tables.untilNoJobs(['hold'])
  expect([await itemsOf(fleet, host), await itemsOf(fleet, ann)]).toEqual([{}, { bp: 3 }])

  await socket.act(1)
  await fleet.tables.untilSettled(id)
  await fleet.tables.retireLog(id)
  await takeAndDie(ann, id)
  await abandonHolds(ann, async () => (await itemsOf(fleet, ann)).bp === 3)
  expect(await movesOf(fleet, ann)).toEqual(['cost -3 bp join', 'cost -3 bp join', 'refund 3 bp unused'])
  expect(await fleet.breaches()).toEqual([])
})

test('a hold that no log saw is returned while its battle goes on', async () => {
  const ann = await playerWith(fleet, { bp: 3 })
  await takeAndDie(ann, await fleet.create(paidRaid()))
  await abandonHolds(ann, async () => (await itemsOf(fleet, ann)).bp === 3)
  expect(await movesOf(fleet, ann)).toEqual(['cost -3 bp join', 'refund 3 bp unused'])
})

test('holds and seats move with their players in a reshard, and are returned afterwards', async () => {
  const { fleet: old, grown, stores } = await fleetWithSpares({ nodes: 1 })
  const host = await playerWith(old, { stamina: 100 }, movingId('p', 0))
  const request = paidRaid({ host, seatLimit: { group: 'raid', max: 1 } })
  const id = await old.create(request, { id: movingId('b', 1) })
  await old.stop()
  await reshard(grown, { action: 'apply' })

  const next = await startFleet({ stores })
  onTestFinished(next.stop)
  await expect(next.create(request)).rejects.toThrow('too_many_battles')
  await order(next, id, 'cancel')
  await next.tables.untilSettled(id)
  expect(await itemsOf(next, host)).toEqual({ stamina: 100 })
  expect(await next.breaches()).toEqual([])
})
