import { sql } from 'kysely'
import { createConnection } from 'mysql2/promise'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { lockPlayers, post } from '../../src/ledger/books.js'
import { openShards } from '../guilds/support.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'

let fleet: Fleet
let shards: ReturnType<typeof openShards>
beforeAll(async () => {
  fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
  shards = openShards(fleet.settings.mysqlUrls)
})
afterAll(() => shards.close())

test('holds no later player while it waits for an earlier one, so batches can’t deadlock', async () => {
  const players = [{ player: 'b' }, { player: 'a' }]
  await shards.all[0].transaction((db) => lockPlayers(db, players))
  const rival = await createConnection(fleet.settings.mysqlUrls[0])
  onTestFinished(() => rival.end())
  const take = (id) =>
    rival.query('SELECT * FROM lasthit_players WHERE player_id = ? FOR UPDATE NOWAIT', [id])
  await rival.query('BEGIN')
  await take('a')

  await shards.all[0].transaction(async (db) => {
    await sql`SET SESSION innodb_lock_wait_timeout = 1`.execute(db)
    // A statement that times out keeps the locks that it has taken.
    await expect(lockPlayers(db, players)).rejects.toMatchObject({ errno: 1205 })
    await expect(take('b')).resolves.toBeDefined()
  })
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
