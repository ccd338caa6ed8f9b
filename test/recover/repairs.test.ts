import { describe, test } from 'vitest'
import { readBattle } from '../../src/battle/battle-rows.js'
import { foldFromStart, saveCheckpoint } from '../../src/battle/log/log-rows.js'
import { MAX_MEMBERS } from '../../src/features/guilds/membership.js'
import { recover } from '../../src/index.js'
import { takeHold } from '../../src/ledger/holds/take.js'
import { withShards } from '../../src/offline.js'
import { halfMemberships } from '../../src/ops/recover/guilds.js'
import { raid } from '../../src/rules/index.js'
import { guildApi } from '../guilds/support.js'
import { callsOn, gems, idOn } from '../ledger/calls.js'
import { flatRaid, GEM, uniqueId } from '../support/fleet.js'
import { dump, hit, load, RAID, recovered, setUp, untilOpen, untilSettled } from './support.js'

const close = (fleet) => fleet.tables.setPulse(0, `behind = 'a test says so'`)

describe.concurrent('recover', () => {
  test('gives a shard its copies back, and opens it though a lost grant fails, which a node then pays', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const ann = idOn(fleet, 0)
    const backup = await dump(fleet.settings.mysqlUrls[0])
    const battle = await fleet.create(RAID, { id: idOn(fleet, 1) })
    await hit(fleet, battle, [ann, ann, ann])
    await untilSettled(fleet, battle)
    await fleet.nodes[0].close()
    await load(fleet.settings.mysqlUrls[0], backup)

    const onGrant = () => Promise.reject(new Error('the studio’s table is missing'))
    expect((await recover({ ...fleet.settings, onGrant }, { apply: true })).behind).toEqual([0])
    expect(await fleet.sql(0, 'SELECT battle FROM lasthit_outcome_copies')).toEqual([{ battle }])
    const node = await fleet.addNode()
    await fleet.tables.untilPaid(battle)
    expect(await fleet.inventory(ann, node)).toContainEqual(GEM)
  })

  test('has nodes forget the receipts and totals that Redis keeps of what the second shard lost', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const [lost, ann, event] = [idOn(fleet, 1), idOn(fleet, 0), uniqueId('e')]
    const ranked = async () => (await fleet.api('GET', `/v1/events/${event}/rankings/players`)).body.size
    const grant = () => callsOn(fleet).grant(lost, 5, { key: 'once' })
    const backup = await dump(fleet.settings.mysqlUrls[1])
    await grant()
    const battle = await fleet.create({ ...RAID, event }, { id: idOn(fleet, 1) })
    await hit(fleet, battle, [lost, ann, ann])
    await untilSettled(fleet, battle)
    await expect.poll(ranked).toBe(2)
    await fleet.tables.damage('DELETE FROM lasthit_outcome_copies')
    await load(fleet.settings.mysqlUrls[1], backup)

    await recovered(fleet)
    await untilOpen(fleet)
    await grant()
    expect(await fleet.inventory(lost)).toEqual(gems(5))
    await expect.poll(ranked).toBe(1)
  })

  test('counts the lost time as an outage, and has the shard remember the other’s counter again', async (context) => {
    const { expect } = context
    const fleet = await setUp(context, { nodes: 0 })
    await fleet.tables.setPulse(0, `pulse_at = 1000, seen = '[0, 0]'`)
    await fleet.tables.setPulse(1, `beat = 70, seen = '[0, 69]'`)
    await close(fleet)
    await recovered(fleet)
    expect(await fleet.sql(0, 'SELECT started_at FROM lasthit_outages')).toEqual([{ started_at: 1000 }])
    expect((await fleet.tables.pulse(0)).seen[1]).toBeGreaterThanOrEqual(69)
  })

  test('cuts a log only once its shard is closed and the loss is on record, and drops a checkpoint from beyond the hole', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const battle = await fleet.create(flatRaid(), { id: idOn(fleet, 0) })
    await hit(fleet, battle, ['ann', 'bob', 'cat'])
    await fleet.nodes[0].close()
    await withShards(fleet.settings, async ({ all: [shard] }) => {
      const fold = await foldFromStart(shard, raid, (await readBattle(shard, battle)).definition)
      await saveCheckpoint(shard, battle, fold.checkpoint())
    })
    await fleet.tables.damage(`DELETE FROM lasthit_segments WHERE body LIKE '%"join","bob"%'`)
    await fleet.sql(0, 'RENAME TABLE lasthit_losses TO losses_aside')
    await expect(recovered(fleet)).rejects.toThrow('lasthit_losses')
    expect((await fleet.tables.pulse(0)).behind).toContain('lacks part of a battle')
    await fleet.sql(0, 'RENAME TABLE losses_aside TO lasthit_losses')

    expect((await recovered(fleet)).losses).toContainEqual(expect.objectContaining({ kind: 'log', battle }))
    expect((await fleet.battle(battle, await fleet.addNode())).state.hp).toBe(900)
  })

  test('leaves a host’s hold alone, whose battle may be about to exist', async (context) => {
    const fleet = await setUp(context, { nodes: 0 })
    const request = { player: 'ann', battle: 'b', purpose: 'host', reason: 'host', items: [], needs: '' }
    await withShards(fleet.settings, (shards) => takeHold(shards.of('ann'), request, {}))
    await recovered(fleet)
    context.expect(await fleet.tables.holdsOf('b')).toMatchObject([{ status: 'open' }])
  })

  test('keeps a membership whose other half is written between the finding and the repair', async (context) => {
    const fleet = await setUp(context)
    const [guilds, ann] = [guildApi(fleet), idOn(fleet, 1)]
    const guild = await guilds.create(0)
    await guilds.join(guild, ann)
    await fleet.tables.damage('UPDATE lasthit_guild_pointers SET guild_id = NULL')
    await withShards(fleet.settings, async (shards) => {
      const { value: finding } = await halfMemberships({ shards, behind: new Set() }).next()
      await fleet.tables.damage('UPDATE lasthit_guild_pointers SET guild_id = ?', [guild])
      await finding.repair()
    })
    context.expect([await guilds.members(guild), await guilds.guildOf(ann)]).toEqual([[ann], guild])
  })

  test('puts nobody back in a guild that is full', async (context) => {
    const { expect } = context
    const fleet = await setUp(context, { nodes: 0 })
    const [guild, ann] = [idOn(fleet, 0), idOn(fleet, 1)]
    const members = Array.from({ length: MAX_MEMBERS }, () => idOn(fleet, 0))
    const insert = (shard, table, rows) => fleet.sql(shard, `INSERT INTO lasthit_${table} VALUES ?`, [rows])
    await insert(0, 'guilds (guild_id, created_at)', [[guild, 1]])
    await insert(
      0,
      'guild_members (guild_id, player_id, joined_at)',
      members.map((id) => [guild, id, 1]),
    )
    await insert(
      0,
      'guild_pointers (player_id, guild_id)',
      members.map((id) => [id, guild]),
    )
    await insert(1, 'guild_pointers (player_id, guild_id)', [[ann, guild]])
    await close(fleet)

    const { losses } = await recovered(fleet)
    expect(await fleet.sql(0, 'SELECT 1 FROM lasthit_guild_members')).toHaveLength(MAX_MEMBERS)
    expect(losses).toContainEqual(expect.objectContaining({ kind: 'guild', player: ann }))
    expect(await fleet.sql(1, 'SELECT guild_id FROM lasthit_guild_pointers')).toEqual([{ guild_id: null }])
  })
})
