import { createConnection } from 'mysql2/promise'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { lockPlayers, post, readInventory } from '../../src/ledger/books.js'
import { TRANSACTIONS } from '../../src/store/mysql/shard.js'
import { openShards } from '../guilds/support.js'
import { until } from '../support/desk.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'

let fleet: Fleet
let shards: ReturnType<typeof openShards>
beforeAll(async () => {
  fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
  shards = openShards(fleet.settings.mysqlUrls)
})
afterAll(() => shards.close())

const gift = (player) => ({
  player,
  source: { kind: 'compensation', id: uniqueId() } as const,
  items: [{ item: 'gem', amount: 1, reason: 'gift' }],
})
const give = (...players) =>
  shards.all[0].transaction((db, connection) => post(db, connection, players.map(gift)))

async function beginRival() {
  const rival = await createConnection(fleet.settings.mysqlUrls[0])
  onTestFinished(() => rival.end())
  await rival.query('BEGIN')
  return rival
}

test('holds no later newcomer while it waits for an earlier one, so batches can’t deadlock', async () => {
  const rival = await beginRival()
  // The rival comes just after the look for locks.
  let raced: Promise<unknown>
  const racing = {
    transformQuery: ({ node }) => node,
    transformResult: ({ result }) => {
      raced ??= rival.query("INSERT INTO lasthit_players VALUES ('a', 0)")
      return raced.then(() => result)
    },
  }
  const locking = shards.all[0].transaction((db) =>
    lockPlayers(db.withPlugin(racing), [{ player: 'b' }, { player: 'a' }]),
  )
  const upserts = `SELECT 1 FROM information_schema.processlist
    WHERE db = DATABASE() AND state = 'update' AND info LIKE 'insert into%on duplicate key%'`
  await until(async () => (await fleet.sql(0, upserts)).length > 0)
  await rival.query("SELECT * FROM lasthit_players WHERE player_id = 'b' FOR UPDATE NOWAIT")
  await rival.query('COMMIT')
  await locking
})

test('those who wait for a locked player hold neither a transaction nor another player', async () => {
  await give('before', 'locked', 'next')
  const rival = await beginRival()
  await rival.query("SELECT * FROM lasthit_players WHERE player_id = 'locked' FOR UPDATE")
  const waiting = Array.from({ length: 2 * TRANSACTIONS }, () => give('before', 'locked'))
  let done = 0
  const counted = Promise.all(waiting.map((one) => one.finally(() => done++)))

  await give('before', 'kin', 'next')
  expect(done).toBe(0)
  await rival.query('COMMIT')
  await counted
  expect(await readInventory(shards.all[0], 'locked')).toEqual([{ item: 'gem', amount: 1 + waiting.length }])
})

test('posts two postings for one player, in order', async () => {
  const posting = (player, id, ...amounts) => ({
    player,
    source: { kind: 'compensation', id },
    items: amounts.map((amount) => ({ item: 'gem', amount, reason: 'gift' })),
  })
  const postings = [posting('ann', 'first', 5, 2), posting('bob', 'first', 1), posting('ann', 'second', -6)]
  await shards.all[0].transaction((db, connection) => post(db, connection, postings))

  expect(
    await fleet.sql(
      0,
      "SELECT entry, source_id, amount FROM lasthit_ledger WHERE player_id = 'ann' ORDER BY entry",
    ),
  ).toEqual([
    { entry: 1, source_id: 'first', amount: 5 },
    { entry: 2, source_id: 'first', amount: 2 },
    { entry: 3, source_id: 'second', amount: -6 },
  ])
  expect(await fleet.breaches()).toEqual([])
})
