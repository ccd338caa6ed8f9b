import { expect, onTestFinished, test } from 'vitest'
import { scheduled } from '../../src/store/migrations/017-scheduled.js'
import { MIGRATIONS } from '../../src/store/migrations/index.js'
import { Shard } from '../../src/store/mysql/shard.js'
import { flatRaid, startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'

/** These name players, but live on a guild's or a battle's shard. */
const NOT_PLAYERS = [
  'lasthit_erased_battles',
  'lasthit_guild_members',
  'lasthit_participants',
  'lasthit_sightings',
]

test('each index of a player’s table begins with the player ID', async () => {
  const fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
  const indexes = await fleet.sql(
    0,
    `SELECT c.table_name AS name, s.index_name AS \`index\`, s.column_name AS \`first\`
     FROM information_schema.columns AS c LEFT JOIN information_schema.statistics AS s
       ON s.table_schema = DATABASE() AND s.table_name = c.table_name AND s.seq_in_index = 1
     WHERE c.table_schema = DATABASE() AND c.column_name = 'player_id'`,
  )
  const players = indexes.filter(({ name }) => !NOT_PLAYERS.includes(name))
  expect(players.map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      'lasthit_ledger',
      'lasthit_requests',
      'lasthit_player_totals',
      'lasthit_guild_pointers',
    ]),
  )
  expect(players.filter(({ first }) => first !== 'player_id')).toEqual([])
})

test('each migration can run again, as after a crash before it was recorded', async () => {
  const [url] = (await freshStores({ shards: 1 })).mysqlUrls
  const shard = new Shard({ url, index: 0 })
  onTestFinished(() => shard.close())
  for (const [name, { up }] of Object.entries(MIGRATIONS)) {
    await shard.use(up, 60_000)
    await expect(shard.use(up, 60_000), name).resolves.toBeUndefined()
  }
})

test('a raid that was scheduled before lists kept such battles apart gets a job at its start', async () => {
  const fleet = await startFleet({ stores: await freshStores({ shards: 1 }) })
  const shard = new Shard({ url: fleet.settings.mysqlUrls[0], index: 0 })
  onTestFinished(() => fleet.stop().then(() => shard.close()))
  const start = Date.UTC(2200, 0, 1)
  const raid = await fleet.create({ ...flatRaid(), startsAt: new Date(start).toISOString() })
  await fleet.tables.damage('UPDATE lasthit_jobs SET due_at = due_at + 1000, run_at = run_at + 1000')
  await shard.use(scheduled.up)
  expect(await fleet.tables.jobs(['timer'], raid)).toMatchObject([{ due_at: start, run_at: start }])
})
