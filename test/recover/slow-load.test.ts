// A real dump takes minutes to load. Meanwhile some tables are from the backup, and the others are not yet.
import { readFile } from 'node:fs/promises'
import { describe, test } from 'vitest'
import { migrate } from '../../src/index.js'
import { callsOn, gems, idOn } from '../ledger/calls.js'
import { dumpTables, hit, load, RAID, recovered, setUp, until, untilOpen, untilSettled } from './support.js'

const RELEASED_DUMP = await readFile(new URL('../format-1/stored/shard-0.sql', import.meta.url), 'utf8')

describe.concurrent('a dump that loads under a running node', () => {
  test('stops every write from its first table on, and recover until its last', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const [calls, ann] = [callsOn(fleet), idOn(fleet, 0)]
    await calls.grant(ann, 50)
    const battle = await fleet.create(RAID, { id: idOn(fleet, 0) })
    const tables = await dumpTables(fleet.settings.mysqlUrls[0])
    await hit(fleet, battle, ['bob', 'cat', 'dan'])
    await untilSettled(fleet, battle)

    for (const [index, statements] of tables.entries()) {
      if (index > 0) await expect(recovered(fleet), statements[0]).rejects.toThrow('only part of a dump')
      await load(fleet.settings.mysqlUrls[0], statements.join(';'))
      expect((await calls.grant(ann, 1)).status, statements[0]).toBe(503)
    }
    await recovered(fleet)
    await untilOpen(fleet)
    expect(await fleet.inventory(ann)).toEqual(gems(50))
    expect((await fleet.battle(battle)).outcome.winner).toBe('dan')
    expect(await fleet.breaches()).toEqual([])
  })

  for (const table of ['lasthit_battles', 'lasthit_checkpoints']) {
    test(`may leave in ${table} what the node saved just then, which recover takes back`, async (context) => {
      const { expect } = context
      const fleet = await setUp(context)
      const [url] = fleet.settings.mysqlUrls
      const battle = await fleet.create(RAID, { id: idOn(fleet, 0) })
      await hit(fleet, battle, ['ann'])
      const tables = await dumpTables(url)
      await fleet.tables.refuseOutcome(battle)
      await hit(fleet, battle, ['bob', 'cat'])
      const saved = `SELECT 1 FROM lasthit_battles JOIN lasthit_checkpoints ON battle_id = id WHERE status = 'closing'`
      await until(async () => (await fleet.sql(0, saved)).length > 0)
      await fleet.nodes[0].close()
      const others = tables.filter(([drop]) => !drop.endsWith(table))
      await load(url, others.flat().join(';'))
      // As if a pause in the lobby had put the start off since the dump.
      await fleet.tables.damage('UPDATE lasthit_listings SET starts_at = starts_at - 1')

      expect((await recovered(fleet)).losses).toContainEqual(expect.objectContaining({ kind: 'log', battle }))
      expect(await fleet.breaches()).toEqual([])
      const node = await fleet.addNode()
      const listed = async () => (await fleet.api('GET', '/v1/battles', undefined, { node })).body.battles
      await expect.poll(listed).toMatchObject([{ id: battle, status: 'active', hp: 200 }])
      await hit(fleet, battle, ['dan', 'eve'], node)
      await untilSettled(fleet, battle)
      expect((await fleet.battle(battle, node)).outcome.winner).toBe('eve')
    })
  }
})

test('recover tells a log that is lost whole from one that was pruned', async (context) => {
  const fleet = await setUp(context)
  const [pruned, open] = [await fleet.create(RAID), await fleet.create(RAID)]
  await hit(fleet, pruned, ['ann', 'bob', 'cat'])
  await untilSettled(fleet, pruned)
  await fleet.nodes[0].close()
  await fleet.tables.retireLog(pruned)
  await fleet.tables.damage('DELETE FROM lasthit_segments')
  await fleet.tables.damage('UPDATE lasthit_battles SET position = 6')

  const { losses } = await recovered(fleet)
  context.expect(losses.flatMap(({ battle }) => battle ?? [])).toEqual([open])
})

test.for([
  ['0.1.0', RELEASED_DUMP.replaceAll(/CREATE TABLE (\S+)/g, 'DROP TABLE IF EXISTS $1; $&')],
  ['the counter’s former table', 'CREATE TABLE lasthit_pulse LIKE lasthit_0_pulse'],
])('migrate refuses a dump of %s that was loaded over newer tables', async ([, sql], context) => {
  const { settings } = await setUp(context, { nodes: 0 })
  await load(settings.mysqlUrls[0], sql)
  await context.expect(migrate(settings)).rejects.toThrow('Load it into an empty database')
})
