import { expect, onTestFinished, test } from 'vitest'
import { flatRaid, GEM, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

const COIN = { item: 'coin', amount: 5 }
const REPLIES = {
  "the lethal hit's push": ['redis', '[["act"'],
  "its segment's insert": ['mysql', /insert into `lasthit_segments`.*act/],
  "the outcome's insert": ['mysql', 'insert into `lasthit_outcomes`'],
  "a grant's COMMIT": ['mysql', /COMMIT$/],
} as const

test.each(
  [...Object.keys(REPLIES).map((name) => [name]), Object.keys(REPLIES)].map((names) => [
    names.join(', '),
    names,
  ]),
)('damage counts once and the winner is paid once when the reply is lost to %s', async (_, names) => {
  const stores = await freshStores({ shards: 1 })
  const proxies = { redis: await startProxy(stores.redisUrl), mysql: await startProxy(stores.mysqlUrls[0]) }
  const fleet = await startFleet({ stores: { redisUrl: proxies.redis.url, mysqlUrls: [proxies.mysql.url] } })
  onTestFinished(async () => {
    await fleet.stop()
    await Promise.all([proxies.redis.stop(), proxies.mysql.stop()])
  })
  const battle = await fleet.create(flatRaid({ hp: 250, rewards: { winner: [GEM], participation: [COIN] } }))
  // On two nodes, since a node that is alone in a battle writes without pushing.
  const helper = await fleet.join(battle, 'helper', { node: await fleet.addNode() })
  const killer = await fleet.join(battle, 'killer')
  await helper.act(1)
  await killer.act(1)

  const dropped = names.map((name) => proxies[REPLIES[name][0]].dropReplyTo(REPLIES[name][1]))
  expect((await killer.act(2)).result.damage).toBe(50)
  await Promise.all(dropped)

  for (const client of [helper, killer]) expect((await client.next('ended')).outcome.winner).toBe('killer')
  expect((await killer.next('granted')).items).toEqual([GEM, COIN])
  await helper.next('granted')
  await fleet.tables.untilPaid()
  expect(killer.all('ack').map(({ seq }) => seq)).toEqual([1, 2])
  expect((await fleet.battle(battle)).state.players.map(({ contribution }) => contribution)).toEqual([
    100, 150,
  ])
  expect(await fleet.inventory('killer')).toEqual([COIN, GEM])
  expect(await fleet.inventory('helper')).toEqual([COIN])
  expect(await fleet.breaches()).toEqual([])
})
