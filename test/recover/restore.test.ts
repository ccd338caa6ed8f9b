// Dumps loaded on the shared server. test/operations has what needs servers of its own.
import { describe, test } from 'vitest'
import { guildApi } from '../guilds/support.js'
import { callsOn, idOn, withRedis } from '../ledger/calls.js'
import { ATTACK, flatRaid, GEM, uniqueId } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'
import {
  COIN,
  dump,
  grantStatus,
  hit,
  isBehind,
  load,
  RAID,
  recovered,
  setUp,
  until,
  untilOpen,
  untilSettled,
} from './support.js'

describe.concurrent('a shard that is restored from a dump', () => {
  test('is closed while the other goes on, and recover brings back outcomes, grants, guilds and ranks', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const [calls, guilds, event] = [callsOn(fleet), guildApi(fleet), uniqueId('e')]
    const [ann, bob, cat, dan, eve] = [0, 1, 0, 1, 0].map((shard) => idOn(fleet, shard))
    const [near, far] = [await guilds.create(0), await guilds.create(1)]
    await guilds.join(near, dan)
    await guilds.join(far, eve)
    await calls.grant(eve, 50)
    const begun = await fleet.create({ ...RAID, event }, { id: idOn(fleet, 0) })
    await hit(fleet, begun, [ann])
    const backup = await dump(fleet.settings.mysqlUrls[0])

    const founded = await guilds.create(0)
    await guilds.leave(near, dan)
    await guilds.leave(far, eve)
    await guilds.join(founded, bob)
    await guilds.join(far, cat)
    await calls.spend(eve, 20, { key: 'potion' })
    const tagged = { ...RAID, event, tags: ['public'] }
    const later = await fleet.create(tagged, { id: idOn(fleet, 0) })
    const elsewhere = await fleet.create({ ...RAID, event }, { id: idOn(fleet, 1) })
    await hit(fleet, begun, [bob, cat])
    await hit(fleet, later, [ann, cat, bob])
    await hit(fleet, elsewhere, [cat, bob, ann])
    for (const battle of [begun, later, elsewhere]) await untilSettled(fleet, battle)
    const facts = async () => ({
      winners: await Promise.all(
        [begun, later, elsewhere].map(async (id) => (await fleet.battle(id)).outcome),
      ),
      items: await Promise.all([ann, bob, cat].map((player) => fleet.inventory(player))),
      members: await Promise.all([near, far, founded].map(guilds.members)),
      pointers: await Promise.all([bob, cat, dan, eve].map(guilds.guildOf)),
      players: (await fleet.api('GET', `/v1/events/${event}/rankings/players`)).body,
      guilds: (await fleet.api('GET', `/v1/events/${event}/rankings/guilds`)).body,
    })
    const before = await facts()
    expect(before.winners.map(({ winner }) => winner)).toEqual([cat, bob, ann])
    expect(before.guilds.size).toBe(2)

    await load(fleet.settings.mysqlUrls[0], backup)
    expect([await grantStatus(fleet, 0), await grantStatus(fleet, 1)]).toEqual([503, 200])
    expect((await (await fleet.knock(begun, dan)).refusal()).code).toBe('unavailable')
    expect([await isBehind(fleet, 0), await isBehind(fleet, 1)]).toEqual([true, false])
    expect(fleet.logs.filter(({ msg }) => msg === 'a shard went back in time')).toHaveLength(1)

    expect(await fleet.breaches()).toContainEqual(expect.stringContaining('shard 0 went back in time'))

    const closed = await dump(fleet.settings.mysqlUrls[0])
    const preview = await recovered(fleet, { apply: false })
    expect(preview.behind).toEqual([0])
    expect(preview.said).toContain(
      `Repair: Battle "${begun}" ends as it did before: killed, won by "${cat}".`,
    )
    expect(await dump(fleet.settings.mysqlUrls[0])).toBe(closed)

    const { losses } = await recovered(fleet)
    expect(losses.map(({ kind }) => kind).sort()).toEqual(['guild', 'spend', 'time'])
    expect(losses.find(({ kind }) => kind === 'spend')).toMatchObject({
      player: eve,
      what: expect.stringContaining('"potion": -20 "gem"'),
    })
    await untilOpen(fleet)
    await fleet.tables.untilRanked()
    await expect.poll(facts).toEqual(before)
    expect(await fleet.breaches()).toEqual([])
    expect(await recovered(fleet)).toMatchObject({ behind: [], repairs: 0 })

    // The receipt that Redis kept is gone with the spend, so the backend can send it again.
    expect((await calls.spend(eve, 20, { key: 'potion' })).status).toBe(200)
    expect(await fleet.inventory(eve)).toEqual([{ item: 'gem', amount: 30 }])
    expect((await fleet.api('PUT', `/v1/battles/${later}`, tagged)).status).toBe(200)
    expect((await fleet.api('GET', '/v1/battles?tag=public&status=ended')).body.battles).toMatchObject([
      { id: later },
    ])
  })

  for (const [witness, shards] of [
    ['the other shard', 2],
    ['Redis', 1],
  ] as const) {
    test(`is noticed by a node that starts afterwards, from what ${witness} remembers`, async (context) => {
      const { expect } = context
      const fleet = await setUp(context, { stores: await freshStores({ shards }) })
      const backup = await dump(fleet.settings.mysqlUrls[0])
      await grantStatus(fleet, 0)
      await fleet.nodes[0].close()
      const [{ namespace }] = await fleet.sql(0, 'SELECT namespace FROM lasthit_0_pulse')
      await load(fleet.settings.mysqlUrls[0], backup)

      if (shards === 1) await expect(fleet.addNode()).rejects.toThrow(/went back in time.*lasthit recover/)
      else {
        const forget = (redis) => redis.del(`lasthit:{${namespace}}:beat`)
        expect(await withRedis(fleet.settings.redisUrl, forget)).toBe(1)
        expect(await grantStatus(fleet, 0, await fleet.addNode())).toBe(503)
      }
      expect((await recovered(fleet)).behind).toEqual([0])
      expect(await grantStatus(fleet, 0, await fleet.addNode())).toBe(200)
    })
  }

  test('ends a battle whose copy is gone too with what it paid, so that it pays no second winner', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const guilds = guildApi(fleet)
    const [lost, ann, bob] = [0, 1, 1].map((shard) => idOn(fleet, shard))
    await guilds.join(await guilds.create(1), lost)
    const backup = await dump(fleet.settings.mysqlUrls[0])
    const battle = await fleet.create({ ...RAID, event: uniqueId('e') }, { id: idOn(fleet, 0) })
    await hit(fleet, battle, [lost, ann, bob])
    await untilSettled(fleet, battle)
    await fleet.tables.damage('DELETE FROM lasthit_outcome_copies')
    await load(fleet.settings.mysqlUrls[0], backup)

    const { losses } = await recovered(fleet)
    expect(losses.map(({ kind }) => kind).sort()).toEqual(['outcome', 'ranking', 'time'])
    await untilOpen(fleet)
    expect((await fleet.battle(battle)).outcome).toMatchObject({ reason: 'recovered', winner: bob })
    expect(await fleet.inventory(bob)).toEqual([COIN, GEM])
    expect(await fleet.breaches()).toEqual([])
  })
})

describe.concurrent('a loss that the counter does not show', () => {
  const lose = (fleet, where) => fleet.tables.damage(`DELETE FROM lasthit_segments WHERE ${where}`)

  test('is found before an action is acknowledged into the hole, and the player goes on after recover', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const battle = await fleet.create(flatRaid(), { id: idOn(fleet, 0) })
    const player = await fleet.player(battle, 'ann')
    await player.act(ATTACK)
    const [{ kept }] = await fleet.sql(0, 'SELECT MAX(position) AS kept FROM lasthit_segments')
    await player.act(ATTACK)
    await lose(fleet, `position > ${kept}`)
    const { beat } = await fleet.tables.pulse(0)
    await until(async () => (await fleet.tables.pulse(0)).beat > beat + 1 || isBehind(fleet, 0))

    const waiting = player.act(ATTACK)
    await until(() => isBehind(fleet, 0))
    expect(await fleet.sql(0, `SELECT position FROM lasthit_segments WHERE position > ${kept}`)).toEqual([])
    await recovered(fleet)
    expect(await waiting).toMatchObject({ seq: 2, result: { damage: 100 } })
    expect((await fleet.battle(battle)).state.hp).toBe(800)
  })

  test('is found before an outcome is stored for a log that lacks its ending', async (context) => {
    const fleet = await setUp(context)
    const battle = await fleet.create(RAID, { id: idOn(fleet, 0) })
    const mutex = await fleet.tables.redisKey(battle, 'mutex')
    await withRedis(fleet.settings.redisUrl, async (redis) => {
      await redis.set(mutex, 'held by the test', 'PX', 600_000)
      await hit(fleet, battle, ['ann', 'bob', 'cat'])
      await lose(fleet, 'position > 1')
      await redis.del(mutex)
    })
    await until(() => isBehind(fleet, 0))
    context.expect(await fleet.ledgerOf(battle)).toEqual([])
  })

  test('leaves logs with holes, of which recover cuts an open one and retires an ended one', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const [open, ended] = [await fleet.create(flatRaid()), await fleet.create(RAID)]
    for (const battle of [open, ended]) await hit(fleet, battle, ['ann', 'bob', 'cat'])
    await untilSettled(fleet, ended)
    await fleet.nodes[0].close()
    await lose(fleet, `body LIKE '%"join","bob"%'`)
    expect(await fleet.breaches()).toEqual([expect.stringContaining('is missing from the log')])

    const { losses } = await recovered(fleet)
    expect(losses.flatMap(({ battle }) => battle ?? []).sort()).toEqual([open, ended].sort())
    const node = await fleet.addNode()
    expect(await fleet.battle(open, node)).toMatchObject({ status: 'active', state: { hp: 900 } })
    expect((await fleet.battle(ended, node)).outcome.winner).toBe('cat')
    expect(await fleet.breaches()).toEqual([])
  })
})
