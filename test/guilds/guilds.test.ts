import { createConnection } from 'mysql2/promise'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { Membership } from '../../src/features/guilds/membership.js'
import { pruneDecisions } from '../../src/features/guilds/xa/resolver.js'
import { audit } from '../../src/index.js'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'
import { guildApi, idOn, openShards, preparedBranches, proxyShards } from './support.js'

let fleet: Fleet
let guilds: ReturnType<typeof guildApi>
beforeAll(async () => {
  fleet = await startFleet({ nodes: 2 })
  guilds = guildApi(fleet)
})
afterAll(() => fleet.stop())

const codesOf = (replies) => replies.map(({ status, body }) => body.error?.code ?? status).sort()

async function guildWith(size, shard = 0) {
  const guild = await guilds.create(shard)
  const players = Array.from({ length: size }, () => uniqueId('p'))
  await Promise.all(players.map((player) => guilds.join(guild, player)))
  return { guild, players }
}

describe('a guild', () => {
  test('is created once, renamed, and deleted only when empty', async () => {
    const path = `/v1/guilds/${encodeURIComponent("竜/騎士 '団")}`
    expect(await fleet.api('PUT', path, { name: 'Dragons' })).toMatchObject({
      status: 201,
      body: { members: [] },
    })
    expect((await fleet.api('PUT', path, { name: 'Dragons' })).status).toBe(200)
    expect(await fleet.api('PUT', path, { name: '竜' })).toMatchObject({
      status: 200,
      body: { id: "竜/騎士 '団", name: '竜' },
    })
    expect((await fleet.api('PUT', path, { name: 'x'.repeat(101) })).status).toBe(400)
    await fleet.api('PUT', `${path}/members/ann`)
    expect((await fleet.api('DELETE', path)).body.error.code).toBe('guild_not_empty')
    await fleet.api('DELETE', `${path}/members/ann`)
    expect((await fleet.api('DELETE', path)).status).toBe(200)
    expect((await fleet.api('GET', path)).status).toBe(404)
    expect((await fleet.api('PUT', `${path}/members/ann`)).status).toBe(404)
    expect(await guilds.guildOf('ann')).toBeNull()
  })

  test.each([
    ['its own shard', 0],
    ['another shard', 1],
  ])('takes a player from %s, and repeats are harmless', async (_, shard) => {
    const [guild, other, player] = [await guilds.create(), await guilds.create(), idOn(fleet, shard, 'p')]
    expect(codesOf([await guilds.join(guild, player), await guilds.join(guild, player, 1)])).toEqual([
      200, 201,
    ])
    expect((await guilds.join(other, player)).body.error.code).toBe('in_another_guild')
    expect((await guilds.leave(other, player)).body.changed).toBe(false)
    expect([await guilds.members(guild), await guilds.guildOf(player)]).toEqual([[player], guild])
    expect((await guilds.leave(guild, player)).body.changed).toBe(true)
    expect((await guilds.leave(guild, player)).body.changed).toBe(false)
    expect([await guilds.members(guild), await guilds.guildOf(player)]).toEqual([[], null])
    expect((await guilds.join(other, player)).status).toBe(201)
  })

  test('gives its last seat to one of 200 who race for it', async () => {
    const { guild } = await guildWith(49)
    const racers = Array.from({ length: 200 }, () => uniqueId('p'))
    const race = async (player, at) => {
      const reply = await guilds.join(guild, player, at % 2)
      // On a slow machine the end of the queue is told to try again.
      return reply.status === 503 ? race(player, at) : reply
    }
    const replies = await Promise.all(racers.map(race))
    expect(codesOf(replies)).toEqual([201, ...Array(199).fill('guild_full')])
    const members = await guilds.members(guild)
    expect(members).toHaveLength(50)
    expect(members).toContain(replies.find(({ status }) => status === 201).body.player)
    expect(
      await fleet.everywhere('SELECT 1 FROM lasthit_guild_pointers WHERE guild_id = ?', [guild]),
    ).toHaveLength(50)
  })

  test('is one of many that a player asks at once, and only one takes them', async () => {
    const real = await Promise.all(Array.from({ length: 12 }, (_, at) => guilds.create(at % 2)))
    // Joins that roll back their insert of the pointer are what makes InnoDB deadlock the others.
    const missing = Array.from({ length: 12 }, () => uniqueId('g'))
    const player = uniqueId('p')
    const replies = await Promise.all(
      [...missing, ...real].map((guild, at) => guilds.join(guild, player, at % 2)),
    )
    expect(new Set(codesOf(replies))).toEqual(new Set([201, 'guild_not_found', 'in_another_guild']))
    const seats = await fleet.everywhere('SELECT guild_id FROM lasthit_guild_members WHERE player_id = ?', [
      player,
    ])
    expect(seats.map((seat) => seat.guild_id)).toEqual([await guilds.guildOf(player)])
  })

  test('fails a stalled join as unavailable once its retry has got in, and seats the player once', async () => {
    const [guild, player] = [await guilds.create(), idOn(fleet, 1, 'p')]
    const behind = await proxyShards(fleet.settings.mysqlUrls)
    const own = openShards(behind.mysqlUrls)
    onTestFinished(() => own.close().then(behind.stop))
    const held = behind.proxies[0].hold('BEGIN')
    const stalled = new Membership(own).join(guild, player).catch((error) => error.code)
    const { release } = await held
    behind.proxies[1].cut()
    await expect.poll(async () => (await guilds.join(guild, player)).status).toBeLessThan(300)
    release()
    expect(await stalled).toBe('unavailable')
    expect([await guilds.members(guild), await guilds.guildOf(player)]).toEqual([[player], guild])
  })

  test('leaves connections for battles while joins wait on a lock', async () => {
    const guild = await guilds.create()
    const socket = await fleet.join(await fleet.create(flatRaid(), { id: idOn(fleet, 0, 'b') }), 'fighter')
    const blocker = await createConnection(fleet.settings.mysqlUrls[0])
    onTestFinished(() => blocker.destroy())
    await blocker.query('BEGIN')
    await blocker.query('SELECT 1 FROM lasthit_guilds WHERE guild_id = ? FOR UPDATE', [guild])
    const joins = Array.from({ length: 40 }, () => guilds.join(guild, uniqueId('p')))
    const waiting = () =>
      fleet.sql(
        0,
        `SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE 'select%lasthit_guilds%' AND ID != CONNECTION_ID()`,
      )
    await expect.poll(waiting).toHaveLength(4)
    socket.send({ type: 'act', seq: 1, action: ATTACK })
    expect((await socket.next('ack')).result.damage).toBe(100)
    expect((await waiting()).length).toBeLessThanOrEqual(4)
    await blocker.query('COMMIT')
    await Promise.all(joins)
  })
})

describe('an undecided branch', () => {
  test('holds up no reward, and is no breach', async () => {
    const [guild, player] = [await guilds.create(), idOn(fleet, 1, 'p')]
    const socket = await fleet.join(await fleet.create({ ...flatRaid({ hp: 100 }), event: 'spring' }), player)
    const behind = await proxyShards(fleet.settings.mysqlUrls)
    onTestFinished(behind.stop)
    const node = await fleet.addNode({ mysqlUrls: behind.mysqlUrls })
    const held = behind.proxies[0].hold('ONE PHASE')
    const join = guilds.join(guild, player, node)
    const { release } = await held
    socket.send({ type: 'act', seq: 1, action: ATTACK })
    expect((await socket.next('granted')).items).toEqual([GEM])
    expect(await fleet.breaches()).toEqual([])
    release()
    expect((await join).status).toBe(201)
    await node.close()
  })

  test('of another deployment or program on the same server is not ours', async () => {
    const neighbour = await startFleet()
    const behind = await proxyShards(neighbour.settings.mysqlUrls)
    const [ours, theirs] = [fleet, neighbour].map(({ settings }) => openShards(settings.mysqlUrls))
    onTestFinished(() => Promise.all([neighbour.stop().then(behind.stop), ours.close(), theirs.close()]))
    const node = await neighbour.addNode({ mysqlUrls: behind.mysqlUrls })
    const api = guildApi(neighbour)
    const held = behind.proxies[0].hold('ONE PHASE')
    const join = api.join(await api.create(), idOn(neighbour, 1, 'p'), node)
    const { release } = await held
    expect(await preparedBranches(theirs)).toHaveLength(1)
    expect(await preparedBranches(ours)).toEqual([])
    release()
    expect((await join).status).toBe(201)
  })
})

test('decisions are pruned after a day, and no sooner', async () => {
  await guildWith(1).then(({ guild }) => guilds.join(guild, idOn(fleet, 1, 'p')))
  const decisions = () => fleet.sql(0, 'SELECT xid FROM lasthit_xa_decisions')
  const recent = await decisions()
  await fleet.sql(0, `INSERT INTO lasthit_xa_decisions VALUES ('old', ?)`, [Date.now() - 25 * 3_600_000])
  const shards = openShards(fleet.settings.mysqlUrls)
  await pruneDecisions(shards).finally(() => shards.close())
  expect(await decisions()).toEqual(recent)
})

describe('a war from guild IDs', () => {
  const war = (sides) => ({ rules: 'guild-war', config: { hp: 1000, durationMs: 600_000 }, ...sides })

  test('freezes the rosters', async () => {
    const [red, blue] = [await guildWith(3, 0), await guildWith(2, 1)]
    const request = war({ guilds: [red.guild, blue.guild] })
    const battle = await fleet.create(request)
    await guilds.leave(red.guild, red.players[0])
    await guilds.join(red.guild, 'latecomer')
    expect((await fleet.api('PUT', `/v1/battles/${battle}`, request)).status).toBe(200)
    for (const player of [red.players[0], blue.players[1]]) await fleet.join(battle, player)
    expect((await (await fleet.knock(battle, 'latecomer')).next('error')).code).toBe('not_on_roster')
  })

  test('is refused for guilds that are missing, empty or given twice', async () => {
    const [{ guild }, empty] = [await guildWith(1), await guilds.create()]
    const refusal = async (sides) =>
      (await fleet.api('PUT', `/v1/battles/${uniqueId()}`, war(sides))).body.error.code
    expect(await refusal({ guilds: [guild, 'nobody'] })).toBe('guild_not_found')
    expect(await refusal({ guilds: [guild, empty] })).toBe('guild_empty')
    expect(await refusal({ guilds: [guild, guild] })).toBe('bad_teams')
    expect(await refusal({ guilds: [guild] })).toBe('bad_teams')
    expect(await refusal({ guilds: [guild, empty], teams: [] })).toBe('bad_teams')
  })
})

describe('the audit', () => {
  test('stays clean while players come and go', async () => {
    const sides = [await guilds.create(0), await guilds.create(1)]
    let auditing = true
    const churn = async (player) => {
      for (let turn = 0; auditing; turn++) {
        expect((await guilds.join(sides[turn % 2], player)).status).toBe(201)
        expect((await guilds.leave(sides[turn % 2], player)).body.changed).toBe(true)
      }
    }
    const churning = Promise.all([0, 1, 0, 1].map((shard) => churn(idOn(fleet, shard, 'p'))))
    const breaches = []
    for (let round = 0; round < 3; round++) breaches.push(...(await fleet.breaches()))
    auditing = false
    await churning
    expect(breaches).toEqual([])
  })

  test('names each way in which membership can be wrong, past its first page too', async () => {
    const own = await startFleet({ nodes: 0, options: { shardOf: () => 0 } })
    const seats = Array.from({ length: 1100 }, (_, at) => [`g${Math.floor(at / 50) + 10}`, `p${at + 1000}`])
    await own.sql(0, 'INSERT INTO lasthit_guilds VALUES ?', [
      [...new Set(seats.map(([guild]) => guild))].map((id) => [id, null, 0]),
    ])
    await own.sql(0, 'INSERT INTO lasthit_guild_members VALUES ?', [seats.map((seat) => [...seat, 0])])
    await own.sql(0, 'INSERT INTO lasthit_guild_pointers (guild_id, player_id) VALUES ?', [seats])
    expect(await own.breaches()).toEqual([])
    await own.sql(0, `DELETE FROM lasthit_guild_members WHERE player_id = 'p2099'`)
    await own.sql(0, `DELETE FROM lasthit_guild_pointers WHERE player_id = 'p2098'`)
    await own.sql(0, `INSERT INTO lasthit_guild_members VALUES ('g10', 'p1050', 0)`)
    await own.sql(0, `DELETE FROM lasthit_guilds WHERE guild_id = 'g12'`)
    expect((await audit(own.settings)).breaches).toEqual([
      'guild "g10" has 51 members, and the most is 50',
      'guild "g12" has 50 members, but does not exist',
      'guild "g10" lists player "p1050", whose row names guild "g11"',
      'guild "g31" lists player "p2098", whose row names no guild',
      'player "p2099" points to guild "g31", which does not list them',
    ])
  })
})
