import { afterAll, beforeAll, expect, test } from 'vitest'
import { Batch } from '../../src/features/compensation/batch.js'
import { withShards } from '../../src/offline.js'
import { callsOn, gems, playRaid } from '../ledger/calls.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'

const TABLES = [
  'ledger',
  'balances',
  'players',
  'requests',
  'results',
  'player_totals',
  'guild_totals',
  'guild_credits',
  'jobs',
]
const SOURCES = ['battle', 'grant', 'spend', 'exchange', 'reversal', 'compensation']
let fleet: Fleet

async function enrol(where, players) {
  const home = where.shardOf('red')
  await where.sql(home, "INSERT INTO lasthit_guilds (guild_id, created_at) VALUES ('red', 0)")
  for (const player of players) {
    await where.sql(home, "INSERT INTO lasthit_guild_members VALUES ('red', ?, 0)", [player])
    await where.sql(where.shardOf(player), "INSERT INTO lasthit_guild_pointers VALUES (?, 'red')", [player])
  }
}

async function useEverySource(where, player) {
  const calls = callsOn(where)
  await playRaid(where, 'summer', { [player]: 10 })
  await calls.grant(player, 50)
  await calls.spend(player, 5)
  await calls.post('exchanges', player, { spend: gems(1), grant: gems(2) })
  await calls.reverse(player, 3)
  await calls.spend(player, 9999)
  const gift = { row: 2, player, item: 'gem', amount: 7, reason: 'sorry' }
  await withShards(where.settings, (shards) => new Batch(shards, uniqueId(), [gift]).pay(undefined, () => {}))
}

/** Runs statements behind the server's back, audits, and puts everything back. */
async function breachesAfter(...statements) {
  for (const statement of statements) await fleet.tables.damage(statement)
  const breaches = await fleet.breaches()
  for (const table of TABLES.filter((name) => statements.join().includes(`lasthit_${name}`))) {
    await fleet.everywhere(`DELETE FROM lasthit_${table}`)
    await fleet.everywhere(`INSERT INTO lasthit_${table} SELECT * FROM saved_${table}`)
  }
  return breaches.join('\n')
}

const REBALANCE = [
  'UPDATE lasthit_balances SET amount = (SELECT SUM(amount) FROM lasthit_ledger)',
  'UPDATE lasthit_players SET entries = (SELECT COUNT(*) FROM lasthit_ledger)',
]

beforeAll(async () => {
  fleet = await startFleet()
  await enrol(fleet, ['ann'])
  await useEverySource(fleet, 'ann')
  await fleet.tables.untilRanked()
  await fleet.stop()
  for (const table of TABLES)
    await fleet.everywhere(`CREATE TABLE saved_${table} AS SELECT * FROM lasthit_${table}`)
  const kinds = await fleet.everywhere('SELECT DISTINCT source_kind AS kind FROM lasthit_ledger')
  expect(kinds.map(({ kind }) => kind).sort()).toEqual(SOURCES.toSorted())
})
afterAll(async () => expect(await fleet.breaches()).toEqual([]))

test.each(SOURCES)(
  'a row from a source of kind %s that is added, changed or removed is a breach, though the balance matches',
  async (kind) => {
    const rows = `WHERE source_kind = '${kind}'`
    for (const statement of [
      `INSERT INTO lasthit_ledger SELECT player_id, entry + 90, source_kind, source_id, source_index + 9, item, amount, reason, created_at FROM saved_ledger ${rows}`,
      `UPDATE lasthit_ledger SET amount = amount + 1 ${rows}`,
      `DELETE FROM lasthit_ledger ${rows}`,
    ]) {
      expect(await breachesAfter(statement, ...REBALANCE)).toMatch(/"ann".*not as they were written/)
    }
  },
)

test.each([
  "reason = 'x'",
  'created_at = 1',
  'entry = 99',
  "source_id = 'x'",
  'source_index = 5',
  "source_kind = 'reversal'",
])('a row changed to %s is a breach', async (change) => {
  const statement = `UPDATE lasthit_ledger SET ${change} WHERE source_kind = 'compensation'`
  expect(await breachesAfter(statement)).toMatch(/"ann".*not as they were written/)
})

test.each([
  ['UPDATE lasthit_balances SET amount = 1', /holds 1 of "gem"/],
  ['DELETE FROM lasthit_requests', /ledger rows and no receipt/],
  ['UPDATE lasthit_requests SET refused = 0', /a receipt and no ledger rows/],
  ["UPDATE lasthit_ledger SET source_id = '1' WHERE source_kind = 'reversal'", /not the opposite/],
  ['UPDATE lasthit_player_totals SET total = 11', /player "ann".*total of 11.*add up to 10/],
  ['UPDATE lasthit_player_totals SET arrival = 1', /player "ann".*its time/],
  ['DELETE FROM lasthit_player_totals', /player "ann".*total of 0/],
  ['UPDATE lasthit_guild_totals SET total = 11', /guild "red".*total of 11/],
  ['DELETE FROM lasthit_guild_credits; DELETE FROM lasthit_guild_totals', /missing from the guild's total/],
  [
    "UPDATE lasthit_guild_credits SET guild_id = 'x'; UPDATE lasthit_guild_totals SET guild_id = 'x'",
    /"x".*no result says so/,
  ],
  [
    'UPDATE lasthit_guild_credits SET contribution = 11; UPDATE lasthit_guild_totals SET total = 11',
    /differs there/,
  ],
  [
    "INSERT INTO lasthit_jobs (owner_id, kind, job_key, needs, due_at, run_at) SELECT player_id, 'rank-guilds', battle_id, '', 0, 0 FROM saved_results; UPDATE lasthit_results SET paid_at = 1",
    /long pending/,
  ],
  [
    "INSERT INTO lasthit_jobs (owner_id, kind, job_key, needs, due_at, run_at) VALUES ('ann', 'pay', '', '', 0, 0)",
    /a job of "ann" is on shard/,
  ],
])('the audit notices %s', async (statements, breach) => {
  expect(await breachesAfter(...statements.split(';'))).toMatch(breach)
})

test('the audit notices books on a shard that does not own them', async () => {
  expect(await breachesAfter("INSERT INTO lasthit_players VALUES ('stray', 0)")).toBe(
    `player "stray" has books on shard ${1 - fleet.shardOf('stray')}, which does not own them`,
  )
})

test('the audit stays clean beside live traffic', async () => {
  const live = await startFleet()
  const players = ['a', 'b', 'c']
  await enrol(live, players)
  let audits = 0
  const traffic = async (player) => {
    for (let round = 0; round < 20 && audits < 8; round++) await useEverySource(live, player)
  }
  const running = Promise.all(players.map(traffic))
  const breaches = []
  for (; audits < 8; audits++) breaches.push(...(await live.breaches()))
  await running
  await live.stop()
  expect(breaches).toEqual([])
})
