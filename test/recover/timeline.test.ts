import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'kysely'
import { describe, test } from 'vitest'
import { recover, xidSql } from '../../src/features/guilds/xa/xid.js'
import { TRUST_MS } from '../../src/store/timeline/timeline.js'
import { eventOn, HOUR_MS } from '../events/support.js'
import { openShards, preparedBranches } from '../guilds/support.js'
import { idOn } from '../ledger/calls.js'
import { startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'
import { hit, RAID, recovered, setUp, until } from './support.js'

describe.concurrent('a shard’s counter', () => {
  test('shows a loss although a node that knew of less has counted on since the failover', async (context) => {
    const fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
    const [knowing, unknowing] = [0, 1].map(() => openShards(fleet.settings.mysqlUrls))
    context.onTestFinished(async () => void (await Promise.all([knowing.close(), unknowing.close()])))
    await knowing.all[0].timeline.secure()
    await fleet.tables.damage(`UPDATE lasthit_0_pulse SET beat = beat - 1, name = 'as on another server'`)
    for (let beats = 0; beats < 3; beats++) await unknowing.all[0].timeline.secure()

    await context.expect(knowing.all[0].timeline.secure()).rejects.toThrow('went back in time')
    await context.expect(unknowing.all[0].timeline.secure()).rejects.toThrow('went back in time')
  })

  test('is compared before a node loads a battle', async (context) => {
    const fleet = await setUp(context, { stores: await freshStores({ shards: 1 }) })
    const battle = await fleet.create()
    await fleet.nodes[0].close()
    const node = await fleet.addNode()
    const { beat } = await fleet.tables.pulse(0)
    // Just after a pulse, so that the next is not the one to find it.
    await until(async () => (await fleet.tables.pulse(0)).beat > beat)
    await fleet.tables.damage('UPDATE lasthit_0_pulse SET beat = 0')
    await sleep(2 * TRUST_MS)
    context.expect((await fleet.battle(battle, node)).error).toMatchObject({ code: 'unavailable' })
  })

  test('keeps a shard closed until recover has finished a change of guild that was left prepared there', async (context) => {
    const fleet = await startFleet({ nodes: 0 })
    const shards = openShards(fleet.settings.mysqlUrls)
    context.onTestFinished(() => shards.close())
    const [first] = shards.all
    await first.use(async (db, connection) => {
      const xid = xidSql({ id: 'a'.repeat(32), tag: (await recover(db, first)).tag, decider: 1 })
      await sql`XA START ${xid}`.execute(db)
      await db.insertInto('lasthit_guild_pointers').values({ player_id: 'ann', guild_id: 'red' }).execute()
      for (const step of ['END', 'PREPARE']) await sql`XA ${sql.raw(step)} ${xid}`.execute(db)
      connection.destroy()
    })
    await fleet.tables.setPulse(0, `behind = 'a test says so'`)
    await context.expect(first.timeline.secure()).rejects.toThrow('a test says so')

    context.expect(await recovered(fleet)).toMatchObject({ behind: [0], repairs: 1 })
    context.expect(await preparedBranches(shards)).toEqual([])
  })

  test('is on the players’ shards once a battle or an event is paid, however lately it ended', async (context) => {
    const fleet = await startFleet()
    context.onTestFinished(() => fleet.stop())
    const rewards = { players: [{ maxRank: 3, item: 'crown', amount: 1 }] }
    const event = await eventOn(fleet, idOn(fleet, 0)).define({ rewards, reviewMs: HOUR_MS })
    const battle = await fleet.create({ ...RAID, event: event.id }, { id: idOn(fleet, 0) })
    const players = [1, 1, 1].map((shard) => idOn(fleet, shard))
    await hit(fleet, battle, players.slice(1))
    const { beat } = await fleet.tables.pulse(0)
    await hit(fleet, battle, players.slice(0, 1))
    await fleet.tables.untilPaid(battle)
    context.expect((await fleet.tables.pulse(1)).seen[0]).toBeGreaterThan(beat)

    await event.closeNow()
    await event.reach('review')
    const inReview = await fleet.tables.pulse(0)
    await event.change({ reviewMs: 0 })
    await event.reach('closed')
    context.expect((await fleet.tables.pulse(1)).seen[0]).toBeGreaterThan(inReview.beat)
  })
})
