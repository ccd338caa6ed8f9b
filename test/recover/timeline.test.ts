import { describe, test } from 'vitest'
import { openShards } from '../guilds/support.js'
import { idOn } from '../ledger/calls.js'
import { startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'
import { hit, RAID } from './support.js'

describe.concurrent('a shard’s counter', () => {
  test('shows a loss although a node that knew of less has counted on since the failover', async (context) => {
    const fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
    const [knowing, unknowing] = [0, 1].map(() => openShards(fleet.settings.mysqlUrls))
    context.onTestFinished(async () => void (await Promise.all([knowing.close(), unknowing.close()])))
    await knowing.all[0].timeline.secure()
    await fleet.tables.damage(`UPDATE lasthit_pulse SET beat = beat - 1, name = 'as on another server'`)
    for (let beats = 0; beats < 3; beats++) await unknowing.all[0].timeline.secure()

    await context.expect(knowing.all[0].timeline.secure()).rejects.toThrow('went back in time')
    await context.expect(unknowing.all[0].timeline.secure()).rejects.toThrow('went back in time')
  })

  test('is on the players’ shards once a battle is paid, however lately it ended', async (context) => {
    const fleet = await startFleet()
    context.onTestFinished(() => fleet.stop())
    const battle = await fleet.create(RAID, { id: idOn(fleet, 0) })
    const players = [1, 1, 1].map((shard) => idOn(fleet, shard))
    await hit(fleet, battle, players.slice(1))
    const { beat } = await fleet.tables.pulse(0)
    await hit(fleet, battle, players.slice(0, 1))
    await fleet.tables.untilPaid(battle)
    context.expect((await fleet.tables.pulse(1)).seen[0]).toBeGreaterThan(beat)
  })
})
