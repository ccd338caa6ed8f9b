import { sql } from 'kysely'
import { describe, it } from 'vitest'
import { Shard } from '../../src/store/mysql/shard.js'
import { flatRaid, GEM, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores, privateStores } from '../support/stores.js'
import { idOnShard, startFight, until } from './fight.js'

/** A fleet that reaches shard 1 through a proxy. */
async function fleetBehindProxy(onTestFinished) {
  const { redisUrl, mysqlUrls } = await freshStores()
  const proxy = await startProxy(mysqlUrls[1])
  const fleet = await startFleet({ stores: { redisUrl, mysqlUrls: [mysqlUrls[0], proxy.url] } })
  onTestFinished(() => fleet.stop().then(proxy.stop))
  return { fleet, proxy }
}

/** Shard 1 goes away and comes back, while each shard has a fight and is owed a grant. */
async function checkOutage(expect, fleet, goAway, comeBack) {
  const [well, ill] = await Promise.all(
    [0, 1].map((shard) => startFight(fleet, [0, 0], { id: idOnShard(fleet, shard) })),
  )
  const battle = idOnShard(fleet, 0)
  await fleet.create(flatRaid({ hp: 200, rewards: { participation: [GEM] } }), { id: battle })
  const names = [0, 1].map((shard) => idOnShard(fleet, shard, 'p'))

  await goAway()
  await ill.everyoneIs('waiting')
  await well.goesOn()
  expect((await fleet.api('GET', '/readyz')).status).toBe(200)
  const [near, far] = await Promise.all(names.map((name) => fleet.join(battle, name)))
  await far.act(1)
  await near.act(1)
  await Promise.all([near.next('granted'), far.next('ended')])
  const late = await fleet.addNode()
  await well.finish(late)
  expect(far.all('granted')).toEqual([])

  await comeBack()
  await far.next('granted')
  await ill.goesOn()
  await ill.finish(late)
  for (const name of names) expect(await fleet.inventory(name)).toEqual([GEM])
  expect(await fleet.breaches()).toEqual([])
  expect(fleet.logs.filter(({ level }) => level >= 50)).toEqual([])
}

describe.concurrent('a shard holds up only its own battles and grants, and a node can start, while it', () => {
  it('is killed, or read-only, on a server of its own', async ({ expect, onTestFinished }) => {
    const stores = await privateStores({ serverPerShard: true })
    const server = stores.mysqlServers[1]
    const fleet = await startFleet({ stores })
    onTestFinished(() => fleet.stop().then(stores.stop))
    const readOnly = (value) => () => server.admin(`SET GLOBAL read_only = ${value}`)
    await checkOutage(
      expect,
      fleet,
      () => server.kill(),
      () => server.restart(),
    )
    await checkOutage(expect, fleet, readOnly('ON'), readOnly('OFF'))
  })

  it('hangs', async ({ expect, onTestFinished }) => {
    const { fleet, proxy } = await fleetBehindProxy(onTestFinished)
    await checkOutage(expect, fleet, proxy.blackhole, proxy.resume)
    expect(fleet.logs.map(({ msg }) => msg)).toContain('starting with a shard down')
  })
})

it.concurrent('reconnecting all through an outage leaves next to nothing in the log', async ({
  expect,
  onTestFinished,
}) => {
  const { fleet, proxy } = await fleetBehindProxy(onTestFinished)
  const id = await fleet.create(flatRaid(), { id: idOnShard(fleet, 1) })
  const steady = await fleet.join(id, 'steady')
  proxy.refuse()
  const ack = steady.act(1)
  await steady.next('waiting')
  for (let count = 0; count < 40; count++) {
    const socket = await fleet.knock(id, 'restless')
    await socket.next('waiting')
    socket.close()
  }
  const elsewhere = await fleet.knock(idOnShard(fleet, 1), 'late')
  expect(await elsewhere.refusal()).toEqual({ code: 'unavailable', closeCode: 4503 })
  await proxy.resume()
  expect((await ack).result.damage).toBe(100)
  await steady.next('waiting', ({ waiting }) => !waiting)
  await steady.act(2)
  const log = JSON.stringify(await fleet.sql(1, 'SELECT body FROM lasthit_segments'))
  expect(log.split('restless').length - 1).toBeLessThanOrEqual(2)
})

it.concurrent('transactions in line for a shard that hangs fail together', async ({
  expect,
  onTestFinished,
}) => {
  const proxy = await startProxy((await freshStores({ shards: 1 })).mysqlUrls[0])
  const shard = new Shard({ url: proxy.url, index: 0 })
  onTestFinished(() => shard.close().then(proxy.stop))
  const transact = () =>
    shard
      .transaction((db) => sql`SELECT 1`.execute(db))
      .then(
        () => 'done',
        ({ code }) => code,
      )
  proxy.blackhole()
  // One time-out after another would take these eight minutes.
  expect(new Set(await Promise.all(Array.from({ length: 1000 }, transact)))).toEqual(new Set(['unavailable']))
  await proxy.resume()
  await until('a transaction to pass', async () => (await transact()) === 'done')
})
