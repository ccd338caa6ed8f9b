import { expect, onTestFinished, test } from 'vitest'
import { flatRaid, GEM, startFleet } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'
import { startProxy } from '../support/proxy.js'

test('the others play on while the holder of the turn is frozen, and its late write forks nothing', async () => {
  const fleet = await startFleet()
  const { mysqlUrls } = fleet.settings
  const proxies = await Promise.all(mysqlUrls.map((url) => startProxy(url)))
  const holder = await spawnNode({ ...fleet.settings, mysqlUrls: proxies.map(({ url }) => url) })
  onTestFinished(async () => {
    await Promise.all([holder.kill(), fleet.stop(), ...proxies.map((proxy) => proxy.stop())])
  })
  const battle = await fleet.create(flatRaid({ hp: 1000 }))
  // In this order the holder never finds itself alone, so its hit goes through the inbox.
  const other = await fleet.join(battle, 'other', { attack: 400 })
  const stalled = await fleet.join(battle, 'stalled', { node: holder, attack: 100 })

  const writing = proxies[fleet.shardOf(battle)].hold(/insert into `lasthit_segments`.*act/)
  const stalledAck = stalled.act(1)
  const write = await writing
  holder.freeze()
  expect((await other.act(1)).result.damage).toBe(400)
  expect((await other.act(2)).result.damage).toBe(400)
  // The frozen node's hit was in the inbox, so the node that took the turn logged it.
  expect((await fleet.battle(battle)).state.hp).toBe(100)

  write.release()
  holder.thaw()
  expect((await stalledAck).result.damage).toBe(100)
  expect((await fleet.battle(battle, holder)).state.hp).toBe(100)
  expect((await stalled.act(2)).result.damage).toBe(100)
  for (const client of [stalled, other]) expect((await client.next('ended')).outcome.winner).toBe('stalled')
  await stalled.next('granted')
  expect(await fleet.ledgerOf(battle)).toMatchObject([{ player: 'stalled', ...GEM }])
  expect(await fleet.breaches()).toEqual([])
})
