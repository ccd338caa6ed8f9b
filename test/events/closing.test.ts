import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { fight, playRaid } from '../ledger/calls.js'
import { bell, idOn, startBreakableFleet, until } from '../support/desk.js'
import { type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { eventOn, FLAT_WAR, HOUR_MS, iso, makeGuilds, moveTo, seedScores } from './support.js'

const rewards = {
  players: [
    { maxRank: 1, item: 'crown', amount: 1 },
    {
      minRank: 2,
      maxRank: 2,
      items: [
        { item: 'cape', amount: 1 },
        { item: 'coin', amount: 5 },
      ],
    },
  ],
  guilds: [{ maxRank: 1, item: 'banner', amount: 1 }],
}
/** `onGrant` fails for these pairs of a player and a kind of source. */
const blocked = new Set<string>()
let fleet: Fleet

beforeAll(async () => {
  const onGrant = async ({ player, source }, { query }) => {
    if (blocked.has(`${player} ${source.kind}`)) throw new Error('not now')
    await query('INSERT INTO box VALUES (?, ?, ?)', [player, source.kind, source.id])
  }
  fleet = await startFleet({ nodes: 2, options: { rules: [bell], onGrant } })
  await fleet.everywhere('CREATE TABLE box (player TEXT, kind TEXT, id TEXT)')
})
afterAll(async () => {
  await fleet.tables.untilRanked()
  const breaches = await fleet.breaches()
  await fleet.stop()
  expect(breaches).toEqual([])
})

describe.concurrent('an event', () => {
  test('pays its bands once from the battles that ended in time, and a late raid changes nothing', async () => {
    const event = await eventOn(fleet).define({ rewards })
    await makeGuilds(fleet, { red: ['ann', 'abe', 'gone'], blue: ['bob', 'cy'] })
    await playRaid(fleet, event.id, { ann: 500, bob: 300, cy: 100 })
    const late = await fleet.create({ ...flatRaid({ hp: 9000 }), event: event.id })
    await fleet.api('DELETE', '/v1/guilds/red/members/gone')
    expect(await event.verdicts('ann')).toEqual(['not_closed', 'not_closed'])
    await event.change({ reviewMs: HOUR_MS })
    await event.closeNow()
    await event.reach('review')

    await fight(fleet, late, { cy: 9000 })
    await moveTo(fleet, 'cy', 'blue', 'red')
    await moveTo(fleet, 'abe', 'red', 'blue')
    expect(await event.verdicts('ann')).toEqual(['in_review', 'in_review'])
    expect(await event.paid()).toEqual([])
    await event.change({ reviewMs: 0 })
    await event.reach('closed')

    const paid = ['abe 1 banner', 'ann 1 banner', 'ann 1 crown', 'bob 1 cape', 'bob 5 coin']
    expect(await event.paid()).toEqual(paid)
    expect(await event.board()).toEqual(['1 ann 500', '2 bob 300', '3 cy 100'])
    expect(await event.board('guilds')).toEqual(['1 red 500', '2 blue 400'])
    expect(await event.get('/rankings/players/bob?around=0')).toMatchObject({ rank: 2, size: 3, final: true })
    expect(await event.verdicts('ann')).toEqual(['paid', 'paid'])
    expect(await event.verdicts('cy')).toEqual(['outside_bands', 'not_a_member'])
    expect((await event.explain('cy')).findings[0].text).toContain('9000 of their score did not count')

    await fleet.tables.queueJob(event.id, 'event-pay', { key: '{"board":"players","first":1,"last":2}' })
    await fleet.tables.untilNoJobs(['event-pay'], event.id)
    expect(await event.paid()).toEqual(paid)
    expect(await fleet.everywhere('SELECT * FROM box WHERE id = ?', [event.id])).toHaveLength(4)
    const refusals = [
      await fleet.api('PUT', '/v1/battles/too-late', { ...flatRaid(), event: event.id }),
      await event.rule('disqualify', { player: 'ann' }),
      await event.change({ closesAt: iso(Date.now() + HOUR_MS) }),
    ]
    for (const { status, body } of refusals) expect([status, body.error.code]).toEqual([409, 'event_closed'])
  })

  test('waits for a result that is late to its shard, and is closed only once everyone is paid', async () => {
    const event = await eventOn(fleet).define({ rewards })
    blocked.add('slow battle').add('slow rank')
    const battle = await fleet.create({ ...flatRaid({ hp: 100 }), event: event.id })
    await (await fleet.join(battle, 'slow')).act(1)
    await event.closeNow()
    await until(async () => (await event.get()).waitingFor?.includes('is not paid in full'))
    blocked.delete('slow battle')
    await until(async () => (await fleet.tables.jobs(['event-pay'], event.id))[0]?.last_error)
    expect(await event.get()).toMatchObject({ status: 'closing', stage: 'paying' })
    expect((await event.explain('slow')).verdict).toBe('pending')
    blocked.delete('slow rank')
    await event.reach('closed')
    expect(await event.paid()).toEqual(['slow 1 crown'])
  })

  test('waits for a parked battle, hides what ends late meanwhile, and puts the close in a paused one’s log', async () => {
    const event = await eventOn(fleet).define()
    const [parked, late, paused] = await Promise.all(
      [{ rules: 'bell' }, flatRaid(), flatRaid()].map((request) =>
        fleet.create({ ...request, event: event.id }),
      ),
    )
    await playRaid(fleet, event.id, { early: 10 })
    const jammer = await fleet.join(parked, 'jammer')
    await jammer.act(1, 'jam')
    await jammer.closed
    await fleet.api('POST', `/v1/battles/${paused}/pause`, { reason: 'a test' })
    await event.closeNow()
    await until(async () => (await event.get()).waitingFor?.includes('is parked'))
    await fight(fleet, late, { tardy: 1000 })
    await fleet.tables.untilNoJobs(['rank-players'], 'tardy')
    expect(await event.board()).toEqual(['1 early 10'])

    await event.rule('disqualify', { battle: parked })
    await event.reach('closed')
    const query = 'SELECT body FROM lasthit_segments WHERE battle_id = ? ORDER BY position DESC'
    const [, , stamp] = JSON.parse((await fleet.everywhere(query, [paused]))[0].body).batches.at(-1)
    expect(stamp).toBeGreaterThanOrEqual(Date.parse((await event.get()).closesAt))
  })

  test('leaves out whom staff disqualify, live and frozen, and a team that is no guild', async () => {
    const event = await eventOn(fleet).define({ rewards, reviewMs: HOUR_MS })
    await makeGuilds(fleet, { oak: ['dee', 'eve'], elm: ['fay'], ash: ['gus'] })
    await playRaid(fleet, event.id, { dee: 900, eve: 200, fay: 300, gus: 250 })
    const rigged = await playRaid(fleet, event.id, { eve: 5000 })
    const teams = ['hal', 'ivy'].map((player) => ({ id: `pickup-${player}`, players: [player] }))
    const war = await fleet.create({ ...FLAT_WAR, event: event.id, teams })
    await (await fleet.join(war, 'hal')).act(1)
    const shows = (board, ranks) => until(async () => `${await event.board(board)}` === `${ranks}`)
    await shows('players', ['1 eve 5200', '2 dee 900', '3 fay 300', '4 gus 250', '5 hal 100'])
    await shows('guilds', ['1 oak 6100', '2 elm 300', '3 ash 250'])

    for (const subject of [{ player: 'dee' }, { battle: rigged }, { guild: 'elm' }])
      expect((await event.rule('disqualify', subject)).body).toEqual({ changed: true })
    expect((await event.rule('disqualify', { player: 'dee' })).body).toEqual({ changed: false })
    expect((await event.rule('disqualify', { battle: await fleet.create() })).status).toBe(404)
    expect((await event.rule('disqualify', { guild: 'elk' })).status).toBe(404)
    const check = async () => {
      expect(await event.board()).toEqual(['1 fay 300', '2 gus 250', '3 eve 200', '4 hal 100'])
      expect(await event.board('players?offset=2&limit=1')).toEqual(['3 eve 200'])
      expect(await event.board('players/eve?around=1')).toEqual(['2 gus 250', '3 eve 200', '4 hal 100'])
      expect((await event.call('GET', '/rankings/players/dee')).status).toBe(404)
      expect(await event.board('guilds')).toEqual(['1 ash 250', '2 oak 200'])
      expect(await event.board('guilds/oak?around=0')).toEqual(['2 oak 200'])
    }
    await check()
    await event.closeNow()
    await event.reach('review')
    await check()

    await event.rule('restore', { battle: rigged })
    expect((await event.board())[0]).toBe('1 eve 5200')
    await event.change({ reviewMs: 0 })
    await event.reach('closed')
    expect(await event.paid()).toEqual(['eve 1 banner', 'eve 1 crown', 'fay 1 cape', 'fay 5 coin'])
    expect((await event.explain('dee')).findings[0].text).toContain('a speed hack')
    expect(await event.verdicts('fay')).toEqual(['paid', 'disqualified'])
    expect(
      (await event.get('/disqualifications')).disqualifications.filter((one) => !one.restoredAt),
    ).toHaveLength(2)
  })

  test('can be extended in its review, and refuses a change from a stale revision', async () => {
    const event = await eventOn(fleet).define({ reviewMs: HOUR_MS })
    const { closesAt } = await event.get()
    const put = async (body) => {
      const reply = await event.call('PUT', '', { closesAt, reviewMs: HOUR_MS, ...body })
      return reply.body.error?.code ?? `${reply.status} ${reply.body.revision}`
    }
    expect([await put({}), await put({ reviewMs: 1 })]).toEqual(['200 1', 'event_exists'])
    const rivals = await Promise.all([1, 2].map((more) => put({ reviewMs: HOUR_MS + more, revision: 1 })))
    expect(rivals.sort()).toEqual(['200 2', 'stale_revision'])
    expect(await put({ closesAt: iso(Date.now() - 1000), revision: 2 })).toBe('bad_request')

    await event.closeNow()
    await event.reach('review')
    expect((await event.change({ closesAt })).body).toMatchObject({ status: 'open', frozenAt: null })
    await playRaid(fleet, event.id, { jo: 70 })
    await until(async () => `${await event.board()}` === '1 jo 70')
  })

  test('is refused with the path of its fault, and nothing is created', async () => {
    const [band, closesAt] = [{ maxRank: 5, item: 'gem', amount: 1 }, iso(Date.now() + HOUR_MS)]
    const guilds = await makeGuilds(fleet, { real: [], true: [] })
    const league = (more) => ({
      league: { guilds, rounds: { cron: '0 21 * * *', timeZone: 'Asia/Tokyo' }, battle: FLAT_WAR, ...more },
    })
    const faults = {
      closesAt: { closesAt: iso(Date.now() - 1000) },
      'rewards.players.1': { rewards: { players: [band, { ...band, minRank: 5, maxRank: 9 }] } },
      'rewards.guilds.0.maxRank': { rewards: { guilds: [{ ...band, minRank: 6 }] } },
      'rewards.guilds.0.item': { rewards: { guilds: [{ maxRank: 1, amount: 1 }] } },
      'league.guilds.1': league({ guilds: ['real', 'unreal'] }),
      'league.guilds.2': league({ guilds: [...guilds, 'real'] }),
      'league.rounds.timeZone': league({ rounds: { cron: '0 21 * * *', timeZone: 'Asia/Atlantis' } }),
      'league.rounds.cron': league({ rounds: { cron: '0 25 * * *', timeZone: 'UTC' } }),
      'league.rounds.0': league({ rounds: [closesAt] }),
      'league.rounds.1': league({ rounds: [iso(2000), iso(1000)] }),
      'league.battle.rules': league({ battle: { rules: 'raid' } }),
      'league.battle.config.hp': league({ battle: { rules: 'guild-war', config: { hp: -1 } } }),
      'league.battle.catalog': league({ battle: { catalog: 'none' } }),
    }
    const event = eventOn(fleet)
    for (const [path, definition] of Object.entries(faults)) {
      const { status, body } = await event.call('PUT', '', { closesAt, ...definition })
      expect([status, body.error?.message.split(':')[0]]).toEqual([400, path])
    }
    expect((await event.call('GET')).status).toBe(404)
    expect(await fleet.tables.jobs(['event-close', 'league-pair'], event.id)).toEqual([])
  })
})

test('an event pages and exports past its first thousand, waits for a shard that is down, and is audited', async ({
  onTestFinished,
}) => {
  const own = await startBreakableFleet()
  onTestFinished(own.stop)
  const event = eventOn(own, idOn(own, 0, 'event'))
  await event.define({ rewards: { players: [{ maxRank: 1100, item: 'gem', amount: 1 }] } })
  const players = Array.from({ length: 2100 }, (_, at) => (at === 2099 ? '=1+1' : `p${at + 1}`))
  await seedScores(
    own,
    event.id,
    players.map((player, at) => [player, 5000 - at]),
  )

  own.proxy.refuse()
  await own.create({ ...flatRaid(), event: idOn(own, 1, 'undefined') }, { id: idOn(own, 0) })
  await event.closeNow()
  await until(async () => (await event.get()).waitingFor?.includes('shard 1'))
  expect((await event.get()).stage).toBe('counting')
  await own.proxy.resume()
  await event.reach('closed')

  expect(await event.paid()).toEqual(
    players
      .slice(0, 1100)
      .map((player) => `${player} 1 gem`)
      .sort(),
  )
  expect(await event.board('players?offset=2000&limit=2')).toEqual(['2001 p2001 3000', '2002 p2002 2999'])
  const lines = await event.csv('/rankings/players.csv')
  expect([lines.length, lines[0]]).toEqual([2101, 'rank,id,total,reachedAt'])
  expect(lines[2100]).toMatch(/^2100,'=1\+1,2901,/)

  const breaches = async () => (await own.breaches()).filter((breach) => /^(what )?event/.test(breach))
  expect(await breaches()).toEqual([])
  await own.tables.damage(`DELETE FROM lasthit_ledger WHERE player_id = 'p7'`)
  await own.tables.damage(`UPDATE lasthit_ledger SET source_id = 'other' WHERE player_id = 'p8'`)
  await own.tables.damage(`UPDATE lasthit_event_ranks SET total = 1 WHERE id = 'p9'`)
  const found = (await breaches()).join('\n')
  for (const text of [
    'owes player "p7"',
    '"other" has 1 ledger rows',
    'not rank player "p9"',
    'out of order',
  ])
    expect(found).toContain(text)
})
