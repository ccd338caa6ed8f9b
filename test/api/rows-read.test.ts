import { sql } from 'kysely'
import { expect, onTestFinished, test } from 'vitest'
import { listQuerySchema, searchByFilters, searchByPlayer } from '../../src/battle/finding/list.js'
import { searchShard } from '../../src/battle/finding/page.js'
import { withShards } from '../../src/offline.js'
import { flatRaid, startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'

/** The larger run has ten times as many. */
const FEW = 5000
const LIMIT = 20
const halfway = (key, id) => `${key}.${Buffer.from(id).toString('base64url')}`

const QUERIES = [
  {},
  { status: 'active' },
  { status: 'scheduled' },
  { status: 'scheduled', sort: 'hp' },
  { status: 'ended' },
  { tag: ['guild:7', 'public'], joinable: 'true', sort: 'hp' },
  { tag: 'public', sort: 'hp', cursor: halfway(1000, 'common-5') },
  { tag: 'public', joinable: 'false' },
  { tag: 'public', event: 'rare', sort: 'hp' },
  { event: 'summer', rules: 'guild-war' },
  { tag: 'public', event: 'summer', rules: 'raid', joinable: 'true' },
]

test('a page reads at most twice the rows when ten times as many battles are open', async () => {
  const fleet = await startFleet({ stores: await freshStores({ shards: 1 }) })
  onTestFinished(() => fleet.stop())
  await fleet.create({ ...flatRaid(), tags: ['public'], event: 'summer', host: 'ann' }, { id: 'common' })
  await fleet.create(
    { ...flatRaid({ hp: 5000 }), tags: ['guild:7', 'public'], event: 'rare' },
    { id: 'rare' },
  )
  await fleet.tables.copyBattle('rare', 0, 2 * LIMIT)
  // It is ahead of the active ones by age, and behind them by HP.
  await fleet.create({ ...flatRaid({ hp: 9000 }), startsAt: '2200-01-01T00:00:00Z' }, { id: 'later' })
  // Copies share their time, so this cursor too falls in the middle of a tie.
  const cursor = halfway(Date.parse((await fleet.battle('common')).createdAt), 'common-5')
  const searches = [...QUERIES, { cursor }].map((query) => {
    const parsed = listQuerySchema.parse({ ...query, limit: LIMIT })
    return [JSON.stringify(query), searchByFilters(parsed), parsed] as const
  })
  searches.push(['a player’s', searchByPlayer('ann', ['active']), listQuerySchema.parse({ limit: LIMIT })])

  const measure = () =>
    withShards(fleet.settings, (shards) =>
      shards.all[0].use(async (db) => {
        const counter = async () => {
          const { rows } = await sql`SHOW SESSION STATUS
            WHERE Variable_name LIKE 'Handler_read%' OR Variable_name = 'Handler_icp_attempts'`.execute(db)
          return rows.reduce((sum, row) => sum + Number(row.Value), 0)
        }
        const counts = {}
        for (const [name, search, paging] of searches) {
          const before = await counter()
          const found = (await searchShard(db, search, paging)).length
          counts[name] = { found, rows: (await counter()) - before }
        }
        return counts
      }, 60_000),
    )
  const copy = async (from, to) => {
    for (const id of ['common', 'later']) await fleet.tables.copyBattle(id, from / 2, to / 2)
  }
  await copy(0, FEW)
  const few = await measure()
  await copy(FEW, 10 * FEW)
  const many = await measure()

  expect(Object.values(many).filter(({ found }) => found === LIMIT + 1)).toHaveLength(searches.length - 3)
  for (const [name] of searches) expect.soft(many[name].rows, name).toBeLessThanOrEqual(2 * few[name].rows)
}, 300_000)
