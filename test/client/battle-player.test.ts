import { afterAll, beforeAll, expect, test } from 'vitest'
import { BattlePlayer } from '../../src/client/index.js'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 2, options: { actionsPerSecond: 1e6 } })
})
afterAll(() => fleet.stop())

async function proxyTo(node, { onTestFinished }) {
  const proxy = await startProxy(fleet.urlOf(node))
  onTestFinished(() => proxy.stop())
  return proxy
}

test('each action counts once while the connection is cut again and again, on alternating nodes', async (context) => {
  const proxies = [await proxyTo(0, context), await proxyTo(1, context)]
  const battle = await fleet.create(flatRaid({ hp: 500 }))
  const player = await fleet.player(battle, 'a', { node: proxies, attack: 1 })
  const [statuses, grants] = [new Set(), []]
  player.on('status', (status) => statuses.add(status))
  player.on('granted', (grant) => grants.push(grant))

  const acks = await Promise.all(
    Array.from({ length: 500 }, async () => {
      const ack = await player.act(ATTACK)
      if (ack.seq % 100 === 50) for (const proxy of proxies) proxy.cut()
      return ack
    }),
  )
  expect(acks.map(({ seq, result }) => [seq, result.damage])).toEqual(acks.map((_, index) => [index + 1, 1]))
  expect(await player.ended).toMatchObject({ winner: 'a' })
  expect(statuses).toContain('reconnecting')
  await expect.poll(() => grants).toEqual([{ id: battle, items: [GEM] }])
  expect(player.state).toEqual((await fleet.battle(battle)).state)
})

test('gives a silent node up for the next one, with a fresh ticket', async (context) => {
  const proxy = await proxyTo(0, context)
  const battle = await fleet.create()
  let tickets = 0
  const ticket = () => {
    if (++tickets === 2) throw new Error('the login service hiccups')
    return fleet.ticket('a')
  }
  const player = await fleet.player(battle, 'a', { node: [proxy, 1], ticket, silenceMs: 1000 })
  proxy.blackhole()
  expect((await player.act(ATTACK)).result.damage).toBe(100)
  expect(tickets).toBeGreaterThanOrEqual(3)
  await proxy.resume()
  expect((await player.act(ATTACK)).seq).toBe(2)
  expect((await fleet.battle(battle)).state.hp).toBe(800)
})

test('an action may be sent before the client is ready, and goes on from the seq of an earlier session', async () => {
  const battle = await fleet.create()
  await (await fleet.player(battle, 'a')).act(ATTACK)
  const player = new BattlePlayer({ url: fleet.urlOf(1), battle, ticket: await fleet.ticket('a') })
  expect(await player.act(ATTACK)).toMatchObject({ seq: 2, result: { damage: 100 } })
  player.close()
  await expect(player.act(ATTACK)).rejects.toMatchObject({ code: 'closed' })
})

test('a final refusal rejects what waits, and is not tried again', async () => {
  let tickets = 0
  const ticket = () => `not a ticket ${++tickets}`
  const player = new BattlePlayer({ url: fleet.urlOf(0), battle: await fleet.create(), ticket })
  await expect(player.act(ATTACK)).rejects.toMatchObject({ code: 'unauthorized' })
  await expect(player.ready).rejects.toMatchObject({ code: 'unauthorized' })
  expect([player.status, tickets]).toEqual(['closed', 1])
})

test('gives up what it had sent, and stays away, when the player has joined from another device meanwhile', async (context) => {
  const proxy = await proxyTo(0, context)
  const battle = await fleet.create()
  const phone = await fleet.player(battle, 'a', { node: proxy })
  const lost = phone.act(ATTACK).catch((error) => error.code)
  proxy.refuse()
  await (await fleet.player(battle, 'a', { node: 1 })).act(ATTACK)
  await proxy.resume()
  expect(await lost).toBe('replaced')
  await expect(phone.act(ATTACK)).rejects.toMatchObject({ code: 'replaced' })
})

test('refuses an action that is too large, and stays connected', async () => {
  const player = await fleet.player(await fleet.create(), 'a')
  await expect(player.act('x'.repeat(2000))).rejects.toMatchObject({ code: 'too_large' })
  expect((await player.act(ATTACK)).seq).toBe(1)
})

test('refuses an action while too many wait for a connection', async () => {
  const player = new BattlePlayer({ url: fleet.urlOf(0), battle: 'b', ticket: () => new Promise(() => {}) })
  const codes = Array.from({ length: 1025 }, () => player.act(ATTACK).catch(({ code }) => code))
  player.close()
  expect(await Promise.all(codes)).toEqual([...Array(1024).fill('closed'), 'too_many_in_flight'])
})

test('tells of the ending once, though each connection brings it', async (context) => {
  const proxy = await proxyTo(0, context)
  const player = await fleet.player(await fleet.create(flatRaid({ hp: 100 })), 'b', { node: proxy })
  const endings = []
  player.on('ended', (outcome) => endings.push(outcome))
  await Promise.all([player.act(ATTACK), player.ended])
  proxy.cut()
  expect((await player.act(ATTACK)).error.code).toBe('battle_over')
  expect(endings).toHaveLength(1)
})
