import { afterAll, beforeAll, expect, test } from 'vitest'
import { playRaid } from '../ledger/calls.js'
import { until } from '../support/desk.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { eventOn, FLAT_WAR, HOUR_MS, iso, makeGuilds } from './support.js'

let fleet: Fleet

beforeAll(async () => {
  fleet = await startFleet({ nodes: 1 })
})
afterAll(() => fleet.stop())

/** An event in review, whose best guild has just been deleted. */
async function wonByDisbanded(best, second) {
  const rewards = { guilds: [{ maxRank: 1, item: 'banner', amount: 1 }] }
  const event = await eventOn(fleet).define({ rewards, reviewMs: HOUR_MS })
  await makeGuilds(fleet, { [best]: [`${best}1`], [second]: [`${second}1`] })
  await playRaid(fleet, event.id, { [`${best}1`]: 900, [`${second}1`]: 200 })
  await event.closeNow()
  await event.reach('review')
  await fleet.api('DELETE', `/v1/guilds/${best}/members/${best}1`)
  await fleet.api('DELETE', `/v1/guilds/${best}`)
  expect((await fleet.api('GET', `/v1/guilds/${best}`)).status).toBe(404)
  return event
}

test('a guild that disbands after the close keeps its rank, and its members their reward', async () => {
  const event = await wonByDisbanded('oak', 'elm')
  await event.change({ reviewMs: 0 })
  await event.reach('closed')
  expect(await event.paid()).toEqual(['oak1 1 banner'])
})

test('disbanding does not save a guild from being disqualified', async () => {
  const event = await wonByDisbanded('ash', 'fir')
  expect((await event.rule('disqualify', { guild: 'ash' })).status).toBe(200)
  await event.change({ reviewMs: 0 })
  await event.reach('closed')
  expect(await event.paid()).toEqual(['fir1 1 banner'])
})

test('extending an event in maintenance keeps the cron round that it has missed', async () => {
  await fleet.api('POST', '/v1/maintenance/pause', { reason: 'an upgrade' })
  const rounds = { cron: '* * * * * *', timeZone: 'UTC' }
  const event = await eventOn(fleet).define({ league: { rounds, battle: FLAT_WAR } })
  const { nextRound } = await event.get()
  await until(() => Date.now() > Date.parse(nextRound.startsAt))
  const { body } = await event.change({ closesAt: iso(Date.now() + 48 * HOUR_MS) })
  expect(body).toMatchObject({ revision: 2, nextRound })
})
