import { afterAll, beforeAll, expect, test } from 'vitest'
import { LobbyWatcher } from '../../src/client/index.js'
import { MAX_SEARCHES } from '../../src/features/spectating/lobby.js'
import { type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { duel, knock, order, spectatorTicket, watch } from './support.js'

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 2 })
})
afterAll(() => fleet.stop())

/** A node whose second shard is behind a proxy. */
async function proxiedNode(options = {}) {
  const [first, second] = fleet.settings.mysqlUrls
  const proxy = await startProxy(second)
  return { proxy, node: await fleet.addNode({ mysqlUrls: [first, proxy.url], ...options }) }
}

test('lists a battle whose name was cut in the middle of an emoji', async () => {
  const id = await fleet.create(flatRaid({ name: 'Dragon 🐉'.slice(0, -1) }))
  const watcher = new LobbyWatcher({ url: fleet.urlOf(1), ticket: await spectatorTicket(fleet) })
  await expect.poll(() => watcher.lobby?.battles.map((battle) => battle.id)).toContain(id)
  watcher.close()
})

test('follows another node’s battle from live to ended, and then ranks its event', async () => {
  const id = await fleet.create({ ...duel({ name: '決戦', hp: 200 }), event: '春' })
  const watcher = new LobbyWatcher({ url: fleet.urlOf(1), ticket: await spectatorTicket(fleet) })
  const entry = () => watcher.lobby?.battles.find((battle) => battle.id === id)
  const ann = await fleet.join(id, 'ann', { claims: { name: 'さくら' } })
  await ann.act(1)
  await expect.poll(entry).toMatchObject({
    rules: 'guild-war',
    event: '春',
    status: 'active',
    figures: { name: '決戦', online: 1, teams: [{ hp: 200 }, { hp: 100, maxHp: 200 }] },
  })
  await ann.act(2)
  await expect
    .poll(entry)
    .toMatchObject({ status: 'ended', outcome: { winningTeam: 'red' }, winnerName: 'さくら' })
  const leaders = () =>
    watcher.lobby.rankings.map(({ event, players, guilds }) => [event, players[0], guilds[0]])
  await expect
    .poll(leaders)
    .toEqual([
      [
        '春',
        { rank: 1, id: 'ann', name: 'さくら', total: 200 },
        { rank: 1, id: 'red', name: 'red', total: 200 },
      ],
    ])
  watcher.close()
})

test('lists live battles first, then scheduled and ended ones, in a bounded number of pages', async () => {
  const startsAt = new Date(Date.now() + 3_600_000).toISOString()
  for (let batch = 0; batch < 17; batch++)
    await Promise.all(Array.from({ length: 10 }, () => fleet.create(flatRaid())))
  const scheduled = await fleet.create({ ...flatRaid(), startsAt })
  const node = await fleet.addNode()
  const sockets = await Promise.all(
    [1, 2, 3, 4, 5, 6, 7, 8, 9].map((page) => knock(fleet, `/v1/lobby?page=${page}`, { node })),
  )
  const pages = await Promise.all(sockets.map((socket) => socket.next('lobby')))
  for (const socket of sockets) socket.close()
  expect(pages.map(({ battles }) => battles.length)).toEqual([24, 24, 24, 24, 24, 24, 24, 1, 0])
  const battles = pages.flatMap((page) => page.battles)
  expect(new Set(battles.map(({ id }) => id)).size).toBe(169)
  expect(battles.slice(-3)).toMatchObject([
    { status: 'active' },
    { id: scheduled, status: 'scheduled' },
    { status: 'ended' },
  ])
  for (const page of ['0', '11', 'x'])
    expect((await (await knock(fleet, `/v1/lobby?page=${page}`)).refusal()).code).toBe('bad_message')
})

test('a search finds a battle that is on no page, by each of its fields and by no other', async () => {
  const startsAt = new Date(Date.now() - 300_000).toISOString()
  const teams = [
    { id: 'Crimson "Owls"', players: ['u-77'] },
    { id: 'blue', players: ['bob'] },
  ]
  const request = { ...duel({ name: 'Siege (50%) of Ærø' }), teams, event: 'harvest', startsAt }
  const id = await fleet.create(request, { id: 'old-war' })
  await fleet.join(id, 'u-77', { claims: { name: 'Émile 🐉' } })
  const ticket = await spectatorTicket(fleet)
  const list = async (filter) => {
    const watcher = new LobbyWatcher({ url: fleet.urlOf(1), ticket, ...filter })
    await watcher.ready.finally(() => watcher.close())
    return watcher.lobby
  }
  const found = async (filter) => (await list(filter)).battles.map((battle) => battle.id)
  const all = await list({ page: 7 })
  expect([all.more, all.battles.some((battle) => battle.id === id)]).toEqual([true, false])

  await expect
    .poll(() => list({ search: 'éMILE 🐉' }))
    .toMatchObject({ battles: [{ id, found: { id: 'u-77', name: 'Émile 🐉' } }] })
  const searches = { battle: 'OLD-w', boss: '(50%) of ærø', guild: '"owls"', event: 'harv', player: 'u-77' }
  for (const [field, search] of Object.entries(searches)) {
    expect(await found({ search }), search).toEqual([id])
    for (const by of Object.keys(searches))
      expect(await found({ search, by }), `${search} by ${by}`).toEqual(by === field ? [id] : [])
  }
  for (const search of ['.*', '%%', 'maxHp', 'players', "'\\", 'Émile 🐲'])
    expect(await found({ search }), search).toEqual([])
  await expect.poll(() => found({ fought: true })).toEqual([id])
  await order(fleet, id, 'pause')
  await expect.poll(() => found({ fought: true })).toEqual([])
})

test('a node runs only so many searches, and still shows its lobby', async () => {
  const node = await fleet.addNode({ publicSpectators: true })
  const open = (query) => knock(fleet, `/v1/lobby?${query}`, { node, token: null })
  const search = async (_, index) => (await open(`search=none-${index}`)).next('lobby')
  await Promise.all(Array.from({ length: MAX_SEARCHES }, search))
  expect((await (await open('search=more')).refusal()).code).toBe('rate_limited')
  expect((await (await open(`search=${'x'.repeat(129)}`)).refusal()).code).toBe('bad_message')
  await (await open('page=1')).next('lobby')
  await node.close()
})

test('a crowd on every page shares the node’s one reading a second', async () => {
  const { proxy, node } = await proxiedNode({ publicSpectators: true })
  let replies = 0
  proxy.rewriteReplies((reply) => {
    replies += (reply.split('starts_at').length - 1) / 2
    return reply
  })
  const startedAt = performance.now()
  for (let fan = 0; fan < 100; fan++) {
    const socket = await knock(fleet, `/v1/lobby?page=${1 + (fan % 10)}`, { node, token: null })
    await socket.next('lobby')
    socket.close()
  }
  // A reading is three statements, and each reply names the column twice.
  expect(replies).toBeGreaterThan(0)
  expect(replies).toBeLessThanOrEqual(3 * (1 + (performance.now() - startedAt) / 1000))
  await node.close()
  await proxy.stop()
})

test('with a shard away the lobby says that it is partial, and a delayed feed waits', async () => {
  const { proxy, node } = await proxiedNode({ spectatorDelayMs: 100 })
  const home = Array.from({ length: 50 }, (_, index) => `away-${index}`).find((id) => fleet.shardOf(id) === 1)
  const id = await fleet.create(flatRaid(), { id: home })
  const [lobby, fan] = [await knock(fleet, '/v1/lobby', { node }), await watch(fleet, id, { node })]
  await fan.next('joined')
  proxy.refuse()
  const { battles } = await lobby.next('lobby', ({ partial }) => partial)
  expect([...new Set(battles.map((battle) => fleet.shardOf(battle.id)))]).toEqual([0])
  expect(await fan.next('waiting')).toMatchObject({ waiting: true })

  await (await fleet.join(id, 'bea', { attack: 1000 })).act(1)
  await proxy.resume()
  expect(await fan.next('waiting')).toMatchObject({ waiting: false })
  expect((await fan.next('ended')).outcome.winner).toBe('bea')
  await node.close()
  await proxy.stop()
})

test('a crowd of scheduled battles hides neither a running one nor the next to start', async ({
  onTestFinished,
}) => {
  const own = await startFleet()
  onTestFinished(() => own.stop())
  const inHours = (hours) => ({
    ...flatRaid(),
    startsAt: new Date(Date.now() + hours * 3_600_000).toISOString(),
  })
  const [running, next] = [await own.create(), await own.create(inHours(1))]
  for (let batch = 0; batch < 17; batch++)
    await Promise.all(Array.from({ length: 10 }, () => own.create(inHours(2))))
  const { battles } = await (await knock(own, '/v1/lobby')).next('lobby')
  expect(battles.slice(0, 2).map(({ id }) => id)).toEqual([running, next])
})
