import { expect, it } from 'vitest'
import { idOnShard, until } from '../fleet/fight.js'
import { API_KEY, flatRaid, startFleet, TOKEN_SECRET } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

it('no secret, ticket or seed reaches a log or a client, even as stores fail', async ({ onTestFinished }) => {
  const stores = await freshStores({ shards: 1 })
  const [redis, mysql] = [await startProxy(stores.redisUrl), await startProxy(stores.mysqlUrls[0])]
  const fleet = await startFleet({
    stores: { redisUrl: redis.url, mysqlUrls: [mysql.url] },
    options: { logLevel: 'debug' },
  })
  onTestFinished(() => fleet.stop().then(redis.stop).then(mysql.stop))
  const id = await fleet.create(flatRaid({ hp: 300 }))
  const [{ definition }] = await fleet.sql(0, 'SELECT definition FROM lasthit_battles')
  const tickets = [
    await fleet.ticket('ann', { stats: { attack: 100 } }),
    await fleet.ticket('fan', { role: 'spectator' }),
    await fleet.ticket('bob', { battle: 'another' }),
  ]
  const sockets = []
  const replies = []
  async function enter(door, frame, battle = id) {
    sockets.push(await fleet.connect(`/v1/${door}?battle=${battle}`))
    sockets.at(-1).send(frame)
    return sockets.at(-1)
  }
  async function browse() {
    for (const path of [
      `/v1/battles/${id}`,
      '/v1/battles',
      '/v1/players/ann/inventory',
      '/readyz',
      '/metrics',
    ]) {
      const response = await fetch(fleet.urlOf(0) + path, { headers: { authorization: `Bearer ${API_KEY}` } })
      replies.push(await response.text())
    }
  }

  const player = await enter('play', { type: 'join', token: tickets[0] })
  const spectator = await enter('watch', { type: 'join', token: tickets[1] })
  for (const frame of [{ type: 'join', token: tickets[2] }, { type: tickets[0] }, `{"token":"${tickets[0]}"`])
    await (await enter('play', frame)).closed
  await player.act(1)

  // A driver's error holds its statement, and this statement holds a new battle's seed.
  await fleet.sql(0, 'ALTER TABLE lasthit_battles ADD COLUMN surprise INT NOT NULL')
  const insert = mysql.hold(/insert into `lasthit_battles`/)
  const creation = fleet.api('PUT', '/v1/battles/failing', flatRaid())
  const { request, release } = await insert
  release()
  replies.push(await creation)
  expect(replies.at(-1).status).toBe(500)
  await fleet.sql(0, 'ALTER TABLE lasthit_battles DROP COLUMN surprise')

  for (const [index, proxy] of [redis, mysql].entries()) {
    proxy.refuse()
    const ack = player.act(2 + index)
    await player.next('waiting', ({ waiting }) => waiting)
    await browse()
    if (proxy === mysql)
      await (await enter('play', { type: 'join', token: tickets[0] }, idOnShard(fleet, 0))).closed
    await proxy.resume()
    await ack
    await until('the wait to end', () => !player.all('waiting').at(-1).waiting)
  }
  await Promise.all([player.next('granted'), spectator.next('ended')])
  await browse()

  const frames = JSON.stringify(sockets.map((socket) => socket.messages))
  const said = frames + JSON.stringify([replies, fleet.logs])
  const seeds = [definition, request].map((text) => /seed\W+?([\w-]{43})/.exec(text)[1])
  const passwords = [redis.url, mysql.url].map((url) => new URL(url).password)
  const signatures = tickets.map((ticket) => ticket.split('.')[2])
  for (const secret of [TOKEN_SECRET, API_KEY, ...seeds, ...passwords, ...signatures])
    expect(said).not.toContain(secret)
  expect(said).toMatch(/waits for a store/)
  expect(said).toMatch(/a request failed/)
  expect(frames).not.toContain('127.0.0.1')
})
