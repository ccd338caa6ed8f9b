import { describe, test } from 'vitest'
import { itemsOf, movesOf, paidRaid, playerWith } from '../costs/support.js'
import { eventOn, HOUR_MS } from '../events/support.js'
import { guildApi } from '../guilds/support.js'
import { idOn } from '../ledger/calls.js'
import { dump, hit, load, RAID, recovered, setUp, untilOpen, untilSettled } from './support.js'

const BP = { bp: 3 }
const JOINED = 'cost -3 bp join'
const REFUNDED = [JOINED, 'refund 3 bp unused']
const raid = (hp) => paidRaid({ costs: { join: [{ item: 'bp', amount: 3 }] }, config: { hp, phases: [] } })

describe.concurrent('after a restore, recover', () => {
  test('settles, refunds or writes off each cost once', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const on = (shard) => playerWith(fleet, BP, idOn(fleet, shard))
    const create = (shard, hp) => fleet.create(raid(hp), { id: idOn(fleet, shard) })
    const [idler, fighter, late, free] = await Promise.all([0, 0, 0, 0].map(on))
    const [cut, gone, winner, uncopied, stays] = await Promise.all([1, 1, 1, 1, 1].map(on))
    const waiter = await on(0)
    const [far, farOpen] = [await create(1, 200), await create(1, 200)]
    const [near, nearOpen] = [await create(0, 100), await create(0, 200)]
    await fleet.join(far, idler)
    await hit(fleet, far, [fighter])
    await fleet.join(near, waiter)
    await fleet.join(nearOpen, stays)
    await fleet.tables.untilNoJobs(['hold'])
    const backup = await dump(fleet.settings.mysqlUrls[0])

    const [lost, bare] = [await create(0, 200), await create(0, 100)]
    await hit(fleet, far, [late])
    await hit(fleet, near, [winner])
    await hit(fleet, bare, [uncopied])
    for (const [battle, player] of [
      [farOpen, free],
      [nearOpen, cut],
      [lost, gone],
    ])
      await fleet.join(battle, player)
    for (const battle of [far, near, bare]) await untilSettled(fleet, battle)
    await fleet.tables.untilNoJobs(['hold'])
    for (const battle of [far, near, bare]) await fleet.tables.untilSettled(battle)
    await fleet.nodes[0].close()
    await fleet.tables.damage(`DELETE FROM lasthit_outcome_copies WHERE battle = '${bare}'`)
    await load(fleet.settings.mysqlUrls[0], backup)

    const { losses } = await recovered(fleet)
    const writtenOff = losses.filter(({ kind }) => kind === 'cost').map(({ player }) => player)
    expect(writtenOff.sort()).toEqual([late, free].sort())
    expect(await fleet.breaches()).toEqual([])
    expect(await recovered(fleet)).toMatchObject({ behind: [], repairs: 0 })

    await fleet.addNode()
    fleet.nodes.shift()
    await hit(fleet, farOpen, [free, await on(1)])
    for (const battle of [near, farOpen]) await fleet.tables.untilSettled(battle)
    for (const player of [idler, waiter, cut, gone]) expect(await movesOf(fleet, player)).toEqual(REFUNDED)
    for (const player of [fighter, winner, uncopied, stays])
      expect(await movesOf(fleet, player)).toEqual([JOINED])
    for (const player of [late, free]) expect(await itemsOf(fleet, player)).toEqual(BP)
    expect(await fleet.breaches()).toEqual([])
  })

  test('pays lost rank rewards again, and lets no event pay by other ranks', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const guilds = guildApi(fleet)
    const [cheat, ann, bob] = [1, 0, 1].map((shard) => idOn(fleet, shard))
    const guild = await guilds.create(0)
    await guilds.join(guild, bob)
    const rewards = { players: [{ maxRank: 2, item: 'crown', amount: 1 }] }
    const define = (shard, more = {}) => eventOn(fleet, idOn(fleet, shard)).define({ rewards, ...more })
    const play = async (event, players) => {
      const battle = await fleet.create({ ...RAID, event: event.id }, { id: idOn(fleet, 1) })
      await hit(fleet, battle, players)
      await untilSettled(fleet, battle)
    }
    const [far, near, reviewed] = [await define(1), await define(0), await define(1, { reviewMs: HOUR_MS })]
    await play(near, [cheat, cheat, cheat])
    const backup = await dump(fleet.settings.mysqlUrls[0])

    const young = await define(0)
    await near.rule('disqualify', { player: cheat })
    const other = await guilds.create(1)
    await guilds.join(other, ann)
    for (const event of [far, near, young, reviewed]) await play(event, [ann, ann, bob])
    await Promise.all([far, near, young, reviewed].map((event) => event.closeNow()))
    for (const event of [far, near, young]) await event.reach('closed')
    await reviewed.reach('review')
    await guilds.leave(other, ann)
    await guilds.leave(guild, bob)
    const crowns = (...players) => players.map((player) => `${player} 1 crown`).sort()
    expect(await near.paid()).toEqual(crowns(ann, bob))
    await load(fleet.settings.mysqlUrls[0], backup)

    const { losses } = await recovered(fleet)
    await untilOpen(fleet)
    expect(await far.paid()).toEqual(crowns(ann, bob))
    for (const event of [near, young]) {
      expect(await event.get()).toMatchObject({ status: 'closed' })
      expect(await event.paid()).toEqual(crowns(bob))
    }
    const listed = (kind) => losses.filter((loss) => loss.kind === kind)
    expect(listed('event')).toHaveLength(3)
    expect(
      listed('rank')
        .map(({ player }) => player)
        .sort(),
    ).toEqual([cheat, ann].sort())
    expect(await fleet.sql(0, 'SELECT member_id FROM lasthit_guild_departures')).toHaveLength(1)
    await reviewed.change({ reviewMs: 0 })
    await reviewed.reach('closed')
    await fleet.tables.untilRanked()
    expect(await fleet.breaches()).toEqual([])
    expect(await recovered(fleet)).toMatchObject({ behind: [], repairs: 0 })
  })
})
