import { expect, onTestFinished, test } from 'vitest'
import { callsOn, gems, playRaid } from '../ledger/calls.js'
import { startFleet } from '../support/fleet.js'
import { startCluster } from '../support/redis-fleet.js'
import { freshStores } from '../support/stores.js'

test('replies and rankings work on a Redis Cluster, and survive its wipe', async () => {
  const cluster = await startCluster()
  onTestFinished(() => cluster.stop())
  const hosts = cluster.nodes.map(({ host, port }) => `${host}:${port}`)
  const redisUrl = `redis+cluster://:${cluster.password}@${hosts.join(',')}`
  const fleet = await startFleet({ stores: { ...(await freshStores()), redisUrl } })
  onTestFinished(() => fleet.stop())
  const ranks = async () => (await fleet.api('GET', '/v1/events/%7D%7Bx/rankings/players')).body.ranks
  const grant = () => callsOn(fleet).grant('}{', 5, { key: '{k}' })

  await playRaid(fleet, '}{x', { a: 10, b: 20 })
  await expect.poll(ranks).toMatchObject([{ id: 'b' }, { id: 'a' }])
  await fleet.tables.untilRanked()
  const before = [await ranks(), await grant()]
  // Without its record, only Redis can still know the reply.
  await fleet.tables.damage("UPDATE lasthit_requests SET request_key = 'hidden'")
  expect(await grant()).toEqual(before[1])
  await fleet.tables.damage("UPDATE lasthit_requests SET request_key = '{k}'")
  await cluster.flush()
  expect([await ranks(), await grant()]).toEqual(before)
  expect(await fleet.inventory('}{')).toEqual(gems(5))
})
