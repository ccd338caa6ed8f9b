import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { readBattle } from '../../src/battle/battle-rows.js'
import { messageOf } from '../../src/features/webhooks/event.js'
import { withShards } from '../../src/offline.js'
import { duel } from '../spectating/support.js'
import { bounty, endBounty } from '../support/bounty.js'
import { type Fleet, flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 2, options: { rules: [bounty] } })
})
afterAll(() => fleet.stop())

const pageAt = async (path) => (await fleet.api('GET', path, undefined, { node: 1 })).body
const idsAt = async (path) => (await pageAt(path)).battles.map(({ id }) => id)
const find = (query) => idsAt(`/v1/battles?${query}`)
const retag = (id, tags) => fleet.api('PUT', `/v1/battles/${id}/tags`, { tags })

describe.concurrent('finding a battle', () => {
  test('a help request reaches a guild and then everyone, and can be taken back until the end', async ({
    expect,
  }) => {
    const [guild, everyone] = [uniqueId('guild:'), uniqueId('みんな')]
    const request = { ...flatRaid({ maxPlayers: 30 }), tags: [guild] }
    const id = await fleet.create(request)
    expect([await find(`tag=${guild}`), await find(`tag=${everyone}`)]).toEqual([[id], []])
    expect(await retag(id, [guild, everyone])).toEqual({ status: 200, body: { tags: [guild, everyone] } })
    expect((await pageAt(`/v1/battles?tag=${guild}&tag=${everyone}&tag=other`)).battles).toMatchObject([
      { id, tags: [guild, everyone], freeSeats: 30 },
    ])
    await retag(id, [everyone])
    expect((await fleet.api('PUT', `/v1/battles/${id}`, request)).body.tags).toEqual([everyone])
    expect([await find(`tag=${guild}`), await find(`tag=${everyone}`)]).toEqual([[], [id]])

    await (await fleet.join(id, 'a', { attack: 1000 })).act(1)
    await expect.poll(() => find(`tag=${everyone}&status=ended`)).toEqual([id])
    expect(await find(`tag=${everyone}&joinable=true`)).toEqual([])
    expect(await retag(id, [])).toMatchObject({ status: 409, body: { error: { code: 'battle_over' } } })
  })

  test('filters combine, and the list follows the seats and the HP of a fight', async ({ expect }) => {
    const [tag, event] = [uniqueId('t'), uniqueId('e')]
    const war = await fleet.create({ ...duel(), tags: [tag], event })
    const big = await fleet.create({ ...flatRaid({ hp: 900, maxPlayers: 1 }), tags: [tag], event })
    const small = await fleet.create({ ...flatRaid({ hp: 500 }), tags: [tag], host: 'ann' })
    const later = await fleet.create({ ...flatRaid(), event, startsAt: '2099-01-01T00:00:00Z' })
    expect(await find(`tag=${tag}&sort=hp`)).toEqual([small, big, war])
    expect(await find(`tag=${tag}&event=${event}&rules=raid`)).toEqual([big])
    expect(await find(`event=${event}&rules=guild-war`)).toEqual([war])
    expect(await find(`event=${event}&joinable=true&sort=hp`)).toEqual([big, later])
    expect(await find(`event=${event}&joinable=true&status=active`)).toEqual([big])
    expect(await find(`event=${event}&joinable=true&status=ended`)).toEqual([])

    await (await fleet.join(big, 'a', { attack: 800 })).act(1)
    await expect.poll(() => find(`tag=${tag}&sort=hp`)).toEqual([big, small, war])
    expect(await find(`tag=${tag}&joinable=false&sort=hp`)).toEqual([big, war])
    expect((await pageAt(`/v1/battles?tag=${tag}&joinable=true`)).battles).toMatchObject([
      { id: small, host: 'ann' },
    ])
  })

  test('pages by HP hold each battle once, with ties and with two tags that both match', async () => {
    const tags = [uniqueId('t'), uniqueId('t')]
    const ids = []
    for (const [n, hp] of [5, 7, 7, 7, 7, 7, 9].entries())
      ids.push(
        await fleet.create({ ...flatRaid({ hp }), tags: tags.slice(n % 2) }, { id: `${tags[0]}-${n}` }),
      )
    const seen = []
    for (let cursor = ''; cursor !== null; ) {
      const page = await pageAt(
        `/v1/battles?tag=${tags.join('&tag=')}&sort=hp&limit=2${cursor && `&cursor=${cursor}`}`,
      )
      seen.push(...page.battles.map(({ id }) => id))
      cursor = page.next
    }
    expect(seen).toEqual(ids)
  })

  test('a player’s battles are those hosted, rostered and joined, open or past', async ({ expect }) => {
    const player = uniqueId('p')
    const theirs = (query = '') => idsAt(`/v1/players/${player}/battles?${query}`).then((ids) => ids.sort())
    const hosted = await fleet.create({ ...flatRaid(), host: player }, { id: `${player}-1` })
    const teams = [
      { id: 'red', players: [player] },
      { id: 'blue', players: ['bob'] },
    ]
    const rostered = await fleet.create({ ...duel(), teams }, { id: `${player}-2` })
    const [joined, won] = [
      await fleet.create(flatRaid(), { id: `${player}-3` }),
      await fleet.create(flatRaid(), { id: `${player}-4` }),
    ]
    await (await fleet.knock(await fleet.create(duel()), player)).refusal()
    await fleet.join(joined, player)
    await (await fleet.join(won, player, { attack: 1000 })).act(1)
    await expect.poll(() => theirs('status=active')).toEqual([hosted, rostered, joined])
    await expect.poll(() => theirs('status=ended')).toEqual([won])

    await fleet.api('POST', `/v1/battles/${joined}/kick`, { player, reason: 'a test' })
    await expect.poll(() => theirs('status=active')).toEqual([hosted, rostered])
    expect(await theirs()).toEqual([hosted, rostered, joined, won])
  })

  test('a player whom the rules neither rank nor pay has the battle among their past ones', async ({
    expect,
  }) => {
    const id = await fleet.create({ rules: 'bounty', config: { payees: [] } })
    await fleet.join(id, 'first')
    await expect.poll(() => idsAt('/v1/players/first/battles')).toEqual([id])
    await (await fleet.join(id, 'unranked')).act(1)
    await expect.poll(() => idsAt('/v1/players/unranked/battles?status=ended')).toEqual([id])
  })

  test.for([
    ['tags that repeat', () => retag('none', ['a', 'a']), 400, /twice/],
    [
      'too many tags',
      () =>
        retag(
          'none',
          Array.from({ length: 33 }, (_, n) => `${n}`),
        ),
      400,
      /32/,
    ],
    ['tags for no battle', () => retag('none', []), 404, /no battle/],
    ['an empty tag', () => fleet.api('GET', '/v1/battles?tag='), 400, /tag/],
    [
      '51 tags to look for',
      () => fleet.api('GET', `/v1/battles?${Array(51).fill('tag=a').join('&')}`),
      400,
      /50/,
    ],
    ['two events', () => fleet.api('GET', '/v1/battles?event=a&event=b'), 400, /event/],
    ['an unknown order', () => fleet.api('GET', '/v1/battles?sort=name'), 400, /sort/],
  ])('a request with %s is refused', async ([, request, status, cause]) => {
    expect(await request()).toMatchObject({
      status,
      body: { error: { message: expect.stringMatching(cause) } },
    })
  })

  test('a war whose loser never came shows its host, both teams, their scores and the awards', async () => {
    const id = await fleet.create({ ...duel({ hp: 150, rewards: { winner: [GEM] } }), host: 'ann' })
    const teamsAt = (score) => [
      { id: 'red', players: ['ann'], score },
      { id: 'blue', players: ['bob'], score: 0 },
    ]
    const ann = await fleet.join(id, 'ann')
    await ann.act(1)
    expect(await fleet.battle(id)).toMatchObject({ host: 'ann', teams: teamsAt(100), awards: null })
    await ann.act(2)
    await ann.next('ended')
    const result = { host: 'ann', teams: teamsAt(150), awards: [{ player: 'ann', grants: [GEM] }] }
    expect(await fleet.battle(id)).toMatchObject(result)
    const { definition, verdict } = await withShards(fleet.settings, (shards) =>
      readBattle(shards.of(id), id),
    )
    expect(JSON.parse(messageOf(definition, verdict).body).data).toMatchObject(result)
  })
})

describe('a list of only scheduled or only active battles', () => {
  const listedAs = async (tag) => ({
    scheduled: await find(`tag=${tag}&status=scheduled`),
    active: await find(`tag=${tag}&status=active`),
  })
  const marksOf = (id) =>
    fleet.everywhere('SELECT DISTINCT scheduled FROM lasthit_listings WHERE battle_id = ?', [id])
  const schedule = (tag, inMs) =>
    fleet.create({ ...flatRaid(), tags: [tag], startsAt: new Date(Date.now() + inMs).toISOString() })

  test('has a battle where the clock says, before its rows are written again', async () => {
    const tag = uniqueId()
    const [later, started] = [
      await schedule(tag, 600_000),
      await fleet.create({ ...flatRaid(), tags: [tag] }),
    ]
    await fleet.tables.damage('UPDATE lasthit_listings SET scheduled = 1 WHERE battle_id = ?', [started])
    expect(await listedAs(tag)).toEqual({ scheduled: [later], active: [started] })
    expect(await find(`tag=${tag}&status=scheduled,active`)).toHaveLength(2)
  })

  test.concurrent('stops reading past one that has started, though nobody came', async ({ expect }) => {
    // By then no node has it loaded.
    const id = await schedule(uniqueId(), 8000)
    await expect.poll(() => marksOf(id), { timeout: 30_000 }).toMatchObject([{ scheduled: 0 }])
  })

  test.concurrent('follows a start that a pause in the lobby has put off', async ({ expect }) => {
    const tag = uniqueId()
    const id = await schedule(tag, 8000)
    const order = (name) => fleet.api('POST', `/v1/battles/${id}/${name}`, { reason: 'test' })
    expect((await order('pause')).status).toBe(200)
    await expect.poll(() => marksOf(id), { timeout: 30_000 }).toMatchObject([{ scheduled: 0 }])
    await order('resume')
    await expect.poll(() => listedAs(tag)).toEqual({ scheduled: [id], active: [] })
  })
})

test('the audit finds a battle that lists have lost or misplaced', async () => {
  const [lost, misplaced] = [await fleet.create({ ...flatRaid(), tags: ['a'] }), await fleet.create()]
  const early = await fleet.create({ ...flatRaid(), startsAt: '2200-01-01T00:00:00Z' })
  const moved = await fleet.create({ ...flatRaid(), startsAt: '2200-01-01T00:00:00Z' })
  const [ended, revived] = [
    await endBounty(fleet, { payees: ['paid'] }),
    await endBounty(fleet, { payees: [] }),
  ]
  for (const battle of [ended, revived]) await fleet.tables.untilPaid(battle)
  expect(await fleet.breaches()).toEqual([])
  await fleet.tables.damage(`DELETE FROM lasthit_listings WHERE battle_id = ? AND tag = 'a'`, [lost])
  await fleet.tables.damage(`UPDATE lasthit_listings SET stage = 'full' WHERE battle_id = ?`, [misplaced])
  await fleet.tables.damage('UPDATE lasthit_listings SET scheduled = 0 WHERE battle_id = ?', [early])
  await fleet.tables.damage('UPDATE lasthit_listings SET scheduled = 1 WHERE battle_id = ?', [revived])
  await fleet.tables.damage('UPDATE lasthit_listings SET starts_at = 1 WHERE battle_id = ?', [moved])
  await fleet.tables.damage(`DELETE FROM lasthit_participants WHERE player_id = 'paid'`)
  const named = (await fleet.breaches()).map((breach) => breach.split('"')[1])
  expect(named.sort()).toEqual([lost, misplaced, early, moved, ended, revived].sort())
})
