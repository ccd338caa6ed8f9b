import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import type { Stack } from '../../src/cli/stack/index.js'
import { flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'
import { privateStores } from '../support/stores.js'

const COIN = { item: 'coin', amount: 5 }

let stores: Stack
beforeAll(async () => {
  stores = await privateStores({ shards: 2, serverPerShard: true })
})
afterAll(() => stores?.stop())

function idOnShard(fleet, shard) {
  for (;;) {
    const id = uniqueId()
    if (fleet.shardOf(id) === shard) return id
  }
}

test('nothing more is paid when Redis comes back empty after a grant and everything is tried again', async () => {
  const fleet = await startFleet({ stores })
  onTestFinished(() => fleet.stop())
  const request = flatRaid({ hp: 100 })
  const battle = await fleet.create(request)
  const first = await fleet.join(battle, 'ann', { session: 's', attempt: 1 })
  const ack = await first.act(1)
  await first.next('granted')
  await fleet.tables.untilPaid()

  await stores.redis.kill()
  await stores.redis.restart()
  // A new node, so that nothing is remembered in memory either.
  const node = await fleet.addNode()
  expect((await fleet.api('PUT', `/v1/battles/${battle}`, request, { node })).status).toBe(200)
  const again = await fleet.join(battle, 'ann', { node, session: 's', attempt: 2 })
  expect(await again.act(1)).toEqual(ack)
  expect((await again.act(2)).error.code).toBe('battle_over')
  expect((await again.next('granted')).items).toEqual([GEM])
  // As if the closer had died before it noted that all are paid, so that its job delivers again.
  await fleet.tables.queueJob(battle, 'pay')
  await fleet.tables.untilPaid()

  expect(await fleet.inventory('ann')).toEqual([GEM])
  expect(await fleet.ledgerOf(battle)).toMatchObject([{ player: 'ann', ...GEM }])
})

test('with one shard down and the closer killed, the other shard is paid at once and the rest once on recovery', async () => {
  const fleet = await startFleet({ stores, nodes: 0 })
  const closer = await spawnNode(fleet.settings)
  onTestFinished(async () => {
    await Promise.all([closer.kill(), fleet.stop()])
  })
  const request = flatRaid({ hp: 400, rewards: { participation: [COIN] } })
  const battle = await fleet.create(request, { id: idOnShard(fleet, 0), node: closer })
  const players = [0, 1, 0, 1].map((shard) => idOnShard(fleet, shard))
  const clients = await Promise.all(players.map((player) => fleet.join(battle, player, { node: closer })))

  await stores.mysqlServers[1].kill()
  for (const client of clients) await client.act(1)
  await Promise.all([clients[0].next('granted'), clients[2].next('granted')])
  await closer.kill()
  expect([clients[1], clients[3]].flatMap((client) => client.all('granted'))).toEqual([])

  await fleet.addNode()
  await stores.mysqlServers[1].restart()
  await fleet.tables.untilPaid(battle)
  for (const player of players) expect(await fleet.inventory(player)).toEqual([COIN])
  expect(await fleet.ledgerOf(battle)).toHaveLength(4)
  expect(await fleet.breaches()).toEqual([])
})
