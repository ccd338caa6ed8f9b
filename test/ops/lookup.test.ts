import { afterAll, beforeAll, expect, test } from 'vitest'
import { callsOn, gems } from '../ledger/calls.js'
import { idOn, startBreakableFleet } from '../support/desk.js'
import { flatRaid } from '../support/fleet.js'

let fleet: Awaited<ReturnType<typeof startBreakableFleet>>
beforeAll(async () => {
  fleet = await startBreakableFleet()
})
afterAll(() => fleet.stop())

const read = async (path) => (await fleet.api('GET', `/v1/${path}`)).body
const search = (text) => read(`search?${new URLSearchParams({ text })}`)

test('a search takes its text literally, puts a whole ID first, and finds a player who has only a ledger', async () => {
  for (const id of ['raid.1', 'raid.10', 'raidx1']) await fleet.create(flatRaid(), { id })
  expect((await search('raid.1')).battles.map(({ id }) => id)).toEqual(['raid.1', 'raid.10'])
  await fleet.join('raidx1', 'u1', { claims: { name: 'Ann (100%)' } })
  await fleet.join('raidx1', 'u2', { claims: { name: 'Joanna' } })
  await expect.poll(async () => (await search('ANN')).players.map(({ id }) => id)).toEqual(['u2', 'u1'])
  expect(await search('(100%')).toMatchObject({ battles: [{ id: 'raidx1' }], players: [{ id: 'u1' }] })
  expect((await search('shopper')).players).toEqual([])
  await callsOn(fleet).grant('shopper', 1)
  expect((await search('shopper')).players).toEqual([{ id: 'shopper', name: null }])
})

test('an overview’s costs are what a cancel returns', async () => {
  const players = [idOn(fleet, 0, 'a'), idOn(fleet, 1, 'b')]
  for (const player of players) await callsOn(fleet).grant(player, 50)
  const costs = { host: gems(20), join: gems(3), attack: gems(1) }
  const id = await fleet.create({ ...flatRaid({ costs }), host: players[0] })
  await (await fleet.join(id, players[1])).act(1)
  expect((await read(`battles/${id}/overview`)).participants).toMatchObject([
    { presence: 'invited', costs: gems(20) },
    { presence: 'online', costs: gems(4) },
  ])
  await fleet.api('POST', `/v1/battles/${id}/cancel`, { reason: 'a test' })
  for (const player of players) await expect.poll(() => fleet.inventory(player)).toEqual(gems(50))
  expect((await read(`battles/${id}/overview`)).participants).toMatchObject([{ costs: [] }, { costs: [] }])
})

test('while a shard is down, the events of the others are listed, and the reply says what is missing', async () => {
  const events = [idOn(fleet, 0, 'Cup'), idOn(fleet, 1, 'Cup')]
  for (const [index, id] of events.entries())
    await fleet.api('PUT', `/v1/events/${id}`, { closesAt: `209${index}-01-01T00:00:00Z` })
  expect((await read('events?text=cUP')).events.map(({ id }) => id)).toEqual(events.toReversed())
  expect((await read('events?text=%25')).events).toEqual([])
  fleet.proxy.refuse()
  const missing = { unavailableShards: [{ shard: 1 }] }
  expect(await read('events')).toMatchObject({ events: [{ id: events[0], status: 'open' }], ...missing })
  expect(await search(events[0])).toMatchObject(missing)
  fleet.proxy.resume()
})
