import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { Turns } from '../../src/features/spectating/turns.js'
import { PAGE_SIZE } from '../../src/protocol/lobby.js'
import { type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { duel, knock } from './support.js'

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet()
})
afterAll(() => fleet.stop())

async function found(search, by, node = 0) {
  const socket = await knock(fleet, `/v1/lobby?${new URLSearchParams({ search, by })}`, { node })
  const { battles } = await socket.next('lobby')
  socket.close()
  return battles.map(({ id }) => id)
}

const idOn = (shard, prefix) =>
  Array.from({ length: 50 }, (_, index) => `${prefix}${index}`).find((id) => fleet.shardOf(id) === shard)
const warOf = (team) => ({ ...duel(), teams: [{ id: team, players: ['ann'] }, duel().teams[1]] })

test('a war is found by the name of a guild on another shard, and a team with a like ID is not', async () => {
  const guild = idOn(1, 'g(')
  await fleet.api('PUT', `/v1/guilds/${encodeURIComponent(guild)}`, { name: 'Night Hérons' })
  const id = await fleet.create(warOf(guild), { id: idOn(0, 'war') })
  for (const like of [guild.toUpperCase(), `${guild}x`]) await fleet.create(warOf(like))
  expect(await found('HÉRON', 'guild')).toEqual([id])
  expect(await found('HÉRON', 'player')).toEqual([])
})

test('a search by guild sees nothing of the config', async () => {
  const id = await fleet.create(warOf('otters'))
  const planted = '"config":{"teams":[{"id":"unreleased","players":[]}],'
  await fleet.tables.replaceInDefinition(id, '"config":{', planted)
  expect(await found('otters', 'guild')).toEqual([id])
  expect(await found('unreleased', 'guild')).toEqual([])
})

test('a delayed search finds a player by when they were seated, however early they first tried', async () => {
  const delayMs = 3_600_000
  const node = await fleet.addNode({ spectatorDelayMs: delayMs })
  const id = await fleet.create()
  await fleet.join(id, 'latecomer')
  await expect.poll(() => found('latecomer', 'player')).toEqual([id])
  await fleet.tables.ageCreation(id, 2 * delayMs)
  await fleet.tables.ageSightings(id, 'seen_at', 2 * delayMs)
  expect(await found('latecomer', 'player', node)).toEqual([])
  await fleet.tables.ageSightings(id, 'seated_at', 2 * delayMs)
  expect(await found('latecome', 'player', node)).toEqual([id])
})

test('a battle where hits land is listed before a page of fuller ones that are idle', async () => {
  const crowd = async () => {
    const id = await fleet.create()
    await Promise.all(['ann', 'bob'].map((player) => fleet.join(id, `${player}-${id}`)))
  }
  const id = await fleet.create(flatRaid({ hp: 1_000_000 }))
  const [solo] = await Promise.all([fleet.join(id, 'solo'), ...Array.from({ length: PAGE_SIZE }, crowd)])
  const wall = await knock(fleet, '/v1/lobby?fought=1')
  await wall.next('lobby', ({ battles }) => battles[PAGE_SIZE - 1]?.figures.online === 2)
  await solo.act(1)
  await wall.next('lobby', ({ battles }) => battles[0].id === id)
  wall.close()
})

test('a wall is not sent to a battle whose players wait for its start', async () => {
  const id = await fleet.create({ ...flatRaid(), startsAt: new Date(Date.now() + 600_000).toISOString() })
  await fleet.join(id, 'early')
  const lobby = await knock(fleet, `/v1/lobby?search=${id}`)
  await lobby.next('lobby', ({ battles }) => battles[0].figures.online === 1)
  const wall = await knock(fleet, `/v1/lobby?search=${id}&fought=1`)
  expect((await wall.next('lobby')).battles).toEqual([])
  for (const socket of [lobby, wall]) socket.close()
})

test('searches run one at a time, and the plain lobby does not wait for them', async ({ onTestFinished }) => {
  const [first, second] = fleet.settings.mysqlUrls
  const proxy = await startProxy(second)
  const node = await fleet.addNode({ mysqlUrls: [first, proxy.url] })
  onTestFinished(() => node.close().then(() => proxy.stop()))
  const holding = proxy.hold(/snail/)
  const slow = await knock(fleet, '/v1/lobby?search=snail&by=battle', { node })
  const held = await holding
  const next = await knock(fleet, '/v1/lobby?search=hare&by=battle', { node })
  const overtook = next.next('lobby').then(() => slow.all('lobby').length === 0)
  await (await knock(fleet, '/v1/lobby', { node })).next('lobby')
  held.release()
  expect(await overtook).toBe(false)
})

test('a search that takes too long is ended on the server', async ({ onTestFinished }) => {
  onTestFinished(await fleet.tables.slowGuilds(1))
  const running = async () => {
    const rows = await fleet.sql(
      1,
      `SELECT ID FROM information_schema.PROCESSLIST
        WHERE DB = DATABASE() AND INFO LIKE '%tortoise%' AND ID != CONNECTION_ID()`,
    )
    return rows.length
  }
  const socket = await knock(fleet, '/v1/lobby?search=tortoise&by=guild')
  await expect.poll(running).toBe(1)
  expect(await socket.next('lobby')).toMatchObject({ partial: true })
  socket.close()
  await expect.poll(running).toBe(0)
})

test('the next search waits for as long as the last one took, even if that one failed', async () => {
  const turns = new Turns()
  const slow = turns.take(async () => {
    await sleep(200)
    throw new Error('too slow')
  })
  const startedAt = Date.now()
  const next = turns.take(async () => Date.now())
  await expect(slow).rejects.toThrow('too slow')
  expect((await next) - startedAt).toBeGreaterThan(380)
})
