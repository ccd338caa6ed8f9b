import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { Webhook } from 'standardwebhooks'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { EVENT_WEBHOOKS } from '../../src/features/events/webhooks.js'
import { readRostersAt } from '../../src/features/guilds/roster-history.js'
import { audit, reshard } from '../../src/index.js'
import { withShards } from '../../src/offline.js'
import { guildWar } from '../../src/rules/index.js'
import { fleetWithSpares, movingId } from '../reshard/support.js'
import { callerWith, hire } from '../staff/support.js'
import { idOn, until } from '../support/desk.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { eventOn, FLAT_WAR, HOUR_MS, iso, makeGuilds, moveTo } from './support.js'

const webhookSecret = `whsec_${randomBytes(32).toString('base64')}`
const heard = new Map()
const receiver = createServer(async (request, response) => {
  heard.set(
    request.headers['webhook-id'],
    new Webhook(webhookSecret).verify(await text(request), request.headers),
  )
  response.end()
})
/** The studio's pairing of each event that has one. */
const pairings = new Map()
const duel = { ...guildWar, name: 'duel', teams: { count: 2, maxSize: 1 } }
let fleet: Fleet

beforeAll(async () => {
  await once(receiver.listen(0, '127.0.0.1'), 'listening')
  const webhookUrl = `http://127.0.0.1:${receiver.address().port}`
  const pairGuilds = (round) => pairings.get(round.event)?.(round)
  fleet = await startFleet({ nodes: 3, options: { webhookUrl, webhookSecret, pairGuilds, rules: [duel] } })
})
afterAll(async () => {
  await fleet.tables.untilRanked()
  const breaches = await fleet.breaches()
  await fleet.stop()
  receiver.close().closeAllConnections()
  expect(breaches).toEqual([])
})

const leagueOf = (guilds, more = {}) => ({
  guilds,
  rosterLeadMs: 0,
  rounds: [iso(Date.now() + HOUR_MS)],
  battle: FLAT_WAR,
  ...more,
})
const tableOf = async (event) =>
  (await event.get('/table')).table.map(
    ({ guild, wins, draws, losses, byes, points, rating }) =>
      `${guild} ${wins}-${draws}-${losses}-${byes} ${points} ${rating}`,
  )
async function teamsOf(battle, on = fleet) {
  const [{ definition }] = await on.everywhere('SELECT definition FROM lasthit_battles WHERE id = ?', [
    battle,
  ])
  return Object.fromEntries(JSON.parse(definition).teams.map(({ id, players }) => [id, players.sort()]))
}
/** Has the next round start now, with no round after it. */
async function playNext(event, number) {
  const { league } = await event.get()
  await event.change({ league: { ...league, rounds: [iso(Date.now())] } })
  return event.round(number)
}
async function win(event, { round, wars: [{ battle }] }, player) {
  await (await fleet.join(battle, player)).act(1)
  await until(async () => (await event.get(`/rounds/${round}`)).status === 'ended')
}

describe.concurrent('a league', () => {
  test('pairs each round once, with no rematch and a new bye, and its table ranks the guild rewards', async () => {
    const guilds = await makeGuilds(fleet, { a: ['a1', 'a2'], b: ['b1'], c: ['c1'] })
    const rewards = { guilds: [{ maxRank: 1, item: 'banner', amount: 1 }] }
    const event = await eventOn(fleet).define({
      rewards,
      league: leagueOf(guilds, { battle: { ...FLAT_WAR, tickMs: 200 } }),
    })
    expect((await event.call('GET', '/rounds/1')).status).toBe(404)

    const first = await playNext(event, 1)
    expect(first).toMatchObject({ wars: [{ guilds: ['a', 'b'] }], byes: ['c'] })
    expect(await teamsOf(first.wars[0].battle)).toEqual({ a: ['a1', 'a2'], b: ['b1'] })
    expect((await fleet.battle(first.wars[0].battle)).tickMs).toBe(200)
    await win(event, first, 'b1')
    expect(await tableOf(event)).toEqual(['b 1-0-0-0 3 1516', 'c 0-0-0-1 3 1500', 'a 0-0-1-0 0 1484'])
    const second = await playNext(event, 2)
    expect(second).toMatchObject({ wars: [{ guilds: ['b', 'c'] }], byes: ['a'] })
    await win(event, second, 'b1')
    const third = await playNext(event, 3)
    expect(third).toMatchObject({ wars: [{ guilds: ['c', 'a'] }], byes: ['b'] })
    await win(event, third, 'a1')
    expect(await tableOf(event)).toEqual(['b 2-0-0-1 9 1531', 'a 1-0-1-1 6 1500', 'c 0-0-2-1 3 1469'])

    for (const { wars } of [first, second]) await event.rule('disqualify', { battle: wars[0].battle })
    await event.closeNow()
    await event.reach('closed')
    expect(await event.paid()).toEqual(['a1 1 banner', 'a2 1 banner'])
    expect((await event.csv('/table.csv')).slice(0, 2)).toEqual([
      'rank,guild,wins,draws,losses,byes,points,rating,score',
      '1,a,1,0,0,1,6,1516,100',
    ])
    expect(await fleet.everywhere('SELECT id FROM lasthit_battles WHERE event = ?', [event.id])).toHaveLength(
      3,
    )

    await fleet.tables.untilNoJobs(['event-webhook'], event.id)
    const told = [...heard.values()].filter(
      ({ type, data }) => type in EVENT_WEBHOOKS && data.event === event.id,
    )
    for (const message of told) EVENT_WEBHOOKS[message.type].parse(message)
    expect(told.map(({ type, data }) => data.round ?? type).sort()).toEqual([1, 2, 3, 'event.closed'])
    expect(told.find(({ data }) => data.round === 1).data.wars).toEqual(first.wars)
  })

  test('takes guilds in and out between rounds, and an empty one forfeits', async () => {
    await makeGuilds(fleet, { d: ['d1'], e: [], f: ['f1', 'f2'] })
    const event = await eventOn(fleet).define({ league: leagueOf(['d', 'e']) })
    expect(await playNext(event, 1)).toMatchObject({
      wars: [],
      forfeits: [{ guilds: ['d', 'e'], winner: 'd' }],
    })
    expect((await event.call('PUT', '/guilds/nobody')).status).toBe(404)
    expect((await event.call('PUT', '/guilds/f')).body.changed).toBe(true)
    expect((await event.call('DELETE', '/guilds/e')).body.changed).toBe(true)
    await event.rule('disqualify', { player: 'f2' })
    const { wars, byes } = await playNext(event, 2)
    expect([await teamsOf(wars[0].battle), byes]).toEqual([{ d: ['d1'], f: ['f1'] }, []])
    expect(await tableOf(event)).toEqual(['d 1-0-0-0 3 1500', 'e 0-0-1-0 0 1500', 'f 0-0-0-0 0 1500'])
  })

  test('gives nothing for a war that is cancelled or ends after the close, or for an empty guild’s bye', async () => {
    const guilds = await makeGuilds(fleet, { q: ['q1', 'q2'], r: ['r1'], s: ['s1'], t: ['t1'], u: [] })
    const league = leagueOf(guilds, { battle: { ...FLAT_WAR, rules: 'duel' } })
    const event = await eventOn(fleet).define({ league, reviewMs: HOUR_MS })
    expect((await event.change({ league: undefined })).body.error.message).toMatch(/^league: /)
    const [cancelled, late] = (await playNext(event, 1)).wars
    expect(await teamsOf(cancelled.battle)).toMatchObject({ q: [expect.any(String)] })
    await fleet.api('POST', `/v1/battles/${cancelled.battle}/cancel`, { reason: 'a test' })
    await event.closeNow()
    await win(event, { round: 1, wars: [late] }, 't1')

    expect((await event.call('DELETE', '/guilds/q')).body.error.code).toBe('event_closed')
    await event.rule('disqualify', { guild: 's' })
    expect(await tableOf(event)).toEqual([
      ...['q', 'r', 't'].map((guild) => `${guild} 0-0-0-0 0 1500`),
      'u 0-0-0-1 0 1500',
    ])
  })

  test('holds 5,000 guilds and 5,000 disqualifications', async () => {
    await makeGuilds(fleet, { v: [], w: [] })
    const event = await eventOn(fleet).define({ league: leagueOf([]) })
    const fill = (table, rowOf) =>
      fleet.sql(fleet.shardOf(event.id), `INSERT INTO ${table} VALUES ?`, [
        Array.from({ length: 4999 }, (_, at) => [event.id, ...rowOf(`filler-${at}`)]),
      ])
    await fill('lasthit_league_guilds (event_id, guild)', (id) => [id])
    await fill('lasthit_event_disqualifications (event_id, kind, id, reason, disqualified_at)', (id) => [
      'player',
      id,
      '',
      1,
    ])
    const codes = []
    for (const id of ['v', 'w'])
      for (const reply of [
        await event.call('PUT', `/guilds/${id}`),
        await event.rule('disqualify', { player: id }),
      ])
        codes.push(reply.body.error?.code ?? reply.status)
    expect(codes).toEqual([200, 200, 'league_full', 'too_many_disqualifications'])
  })

  test('freezes rosters as of one instant, however late they are read, and takes a studio’s pairs', async () => {
    const guilds = await makeGuilds(fleet, { g: ['g1', 'hopper'], h: ['h1'], i: ['i1'], j: ['j1'] })
    const event = eventOn(fleet)
    let tries = 0
    pairings.set(event.id, async () => {
      if (tries++ > 0)
        return [
          ['g', 'j'],
          ['h', 'i'],
        ]
      await moveTo(fleet, 'hopper', 'g', 'h')
      // This fails the first try.
      return [['g', 'g']]
    })
    await event.define({ league: leagueOf(guilds, { rosterLeadMs: HOUR_MS }) })
    const { wars, rostersAt } = await event.round(1)
    const teams = await Promise.all(wars.map(({ battle }) => teamsOf(battle)))
    expect(teams).toEqual([
      { g: ['g1', 'hopper'], j: ['j1'] },
      { h: ['h1'], i: ['i1'] },
    ])

    // As if the new guild's shard had a slow clock.
    const at = Date.parse(rostersAt)
    await fleet.tables.damage(`UPDATE lasthit_guild_members SET joined_at = ? WHERE player_id = 'hopper'`, [
      at,
    ])
    const rosters = await withShards(fleet.settings, (shards) => readRostersAt(shards, guilds, at, new Set()))
    expect([...rosters.values()].flat().filter((player) => player === 'hopper')).toHaveLength(1)
  })

  test('plays only the last of the rounds that it missed, and follows a cron expression', async () => {
    const guilds = await makeGuilds(fleet, { k: ['k1'], l: ['l1'] })
    const rounds = [-50, -30, -10].map((minutes) => iso(Date.now() + minutes * 60_000))
    const event = await eventOn(fleet).define({ league: leagueOf(guilds, { rounds }) })
    const third = await event.round(3)
    expect(third).toMatchObject({ scheduledAt: rounds[2], wars: [{ guilds }] })
    expect(Date.parse(third.startsAt) - Date.parse(rounds[2])).toBeGreaterThanOrEqual(600_000)
    for (const number of [1, 2])
      expect(await event.round(number)).toMatchObject({ status: 'skipped', wars: [] })

    const nightly = { cron: '0 21 * * *', timeZone: 'Asia/Tokyo' }
    const closesAt = iso(Date.now() + 48 * HOUR_MS)
    const { body } = await event.change({ closesAt, league: leagueOf(guilds, { rounds: nightly }) })
    expect(body.nextRound).toEqual({ round: 4, startsAt: expect.stringContaining('T12:00:00') })
  })

  test('holds a missed round back while an earlier war goes on', async () => {
    const guilds = await makeGuilds(fleet, { m: ['m1'], n: ['n1'] })
    const missed = (minutes) => leagueOf(guilds, { rounds: [iso(Date.now() - minutes * 60_000)] })
    const event = await eventOn(fleet).define({ league: missed(20) })
    const first = await event.round(1)
    await event.change({ league: missed(10) })
    await untilPutOff(fleet, event)
    expect((await event.get()).nextRound.round).toBe(2)
    await win(event, first, 'm1')
    expect((await event.round(2)).wars).toHaveLength(1)
  })
})

/** Waits until a node has looked at the next round, and left it for later. */
async function untilPutOff(on, event) {
  const dueAt = async () => (await on.tables.jobs(['league-pair'], event.id))[0]?.due_at
  const queuedFor = await dueAt()
  await until(async () => (await dueAt()) !== queuedFor)
}

test('the audit finds each kind of damage to a league and its final ranks', async ({ onTestFinished }) => {
  const own = await startFleet()
  onTestFinished(own.stop)
  const guilds = await makeGuilds(own, { m: ['m1'], n: ['n1'] })
  const event = await eventOn(own).define({
    rewards: { players: [{ maxRank: 1, item: 'crown', amount: 1 }] },
    league: leagueOf(guilds, { rounds: [iso(Date.now())] }),
  })
  const [{ battle }] = (await event.round(1)).wars
  await (await own.join(battle, 'm1')).act(1)
  await event.closeNow()
  await event.reach('closed')
  await own.tables.untilRanked()
  await own.stop()
  expect(await own.breaches()).toEqual([])

  const home = own.shardOf(event.id)
  const stray = idOn(own, 1 - home)
  for (const [damage, breach] of [
    [`UPDATE lasthit_event_ranks SET total = 1 WHERE board = 'guilds'`, 'ranks guild "m" by a total'],
    [`DELETE FROM lasthit_event_ranks WHERE board = 'table' AND place = 2`, 'has a frozen table'],
    ['UPDATE lasthit_league_matches SET home_score = 7', `has a result for battle "${battle}"`],
    ['UPDATE lasthit_league_matches SET away = home', 'pairs a guild twice in round 1'],
    ['DELETE FROM lasthit_results', 'ranks 1 players, but 0 have results'],
  ]) {
    await own.tables.damage(damage)
    expect((await own.breaches()).join('\n')).toContain(breach)
  }

  for (const table of ['jobs', 'ledger']) await own.tables.damage(`DELETE FROM lasthit_${table}`)
  await own.tables.damage(`UPDATE lasthit_events SET status = 'paying', lost = 'results'`)
  const { breaches, notes } = await audit(own.settings)
  expect(breaches).toContain(`event "${event.id}" has no job, so it may never close`)
  expect(notes.join('\n')).toContain('lost results in a restore')
  expect(notes.join('\n')).toMatch(/what event .* owes player "m1" .* is still pending/)
  await own.tables.damage('UPDATE lasthit_events SET event_id = ?', [stray])
  expect(await own.breaches()).toContain(`event "${stray}" is on shard ${home}, which does not own it`)
})

test('no round is paired in maintenance, which lasts through a reshard that moves the league', async ({
  onTestFinished,
}) => {
  const { fleet: before, grown, stores } = await fleetWithSpares({ nodes: 1 })
  const guilds = await makeGuilds(before, { o: ['o1'], p: ['p1'] })
  const id = movingId('event', 0)
  const { key } = await hire(before, 'support')
  await before.api('POST', '/v1/maintenance/pause', { reason: 'a third shard' })
  const rewards = { guilds: [{ maxRank: 1, item: 'banner', amount: 1 }] }
  await eventOn(before, id).define({ rewards, league: leagueOf(guilds, { rounds: [iso(Date.now())] }) })
  await before.stop()
  await reshard(grown, { action: 'apply' })

  const after = await startFleet({ stores })
  onTestFinished(after.stop)
  expect((await after.api('GET', '/v1/maintenance')).body).toMatchObject({ active: true, partial: false })
  expect((await callerWith(after, key)('GET', '/v1/staff-log')).body.entries).toHaveLength(1)
  const event = eventOn(after, id)
  await untilPutOff(after, event)
  expect((await event.get()).nextRound.round).toBe(1)
  await after.api('POST', '/v1/maintenance/resume', { reason: 'done' })
  await (await after.join((await event.round(1)).wars[0].battle, 'p1')).act(1)
  await event.closeNow()
  await event.reach('closed')
  expect(await event.paid()).toEqual(['p1 1 banner'])
  await after.tables.untilRanked()
  expect(await after.breaches()).toEqual([])

  const page = async (query) => (await after.api('GET', `/v1/guilds?limit=1${query}`)).body
  expect(await page('')).toMatchObject({ guilds: [{ id: 'o', memberCount: 1 }], next: 'o' })
  expect(await page('&cursor=o')).toMatchObject({ guilds: [{ id: 'p' }], next: null })
})
