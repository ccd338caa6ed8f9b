import { createConnection } from 'mysql2/promise'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { type Fleet, startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'
import { callsOn, gems } from './calls.js'

let fleet: Fleet
const hooks = {}

beforeAll(async () => {
  const onGrant = ({ player }, transaction) => hooks[player](transaction)
  fleet = await startFleet({ stores: await freshStores({ shards: 1 }), options: { onGrant } })
  await fleet.sql(0, 'CREATE TABLE box (player VARCHAR(20))')
  await fleet.sql(0, 'CREATE TABLE gates (id INT PRIMARY KEY)')
})
afterAll(() => fleet.stop())

const boxOf = (player) => fleet.sql(0, 'SELECT player FROM box WHERE player = ?', [player])

test('queries that a hook sends together are written once, though the first of them deadlocks', async () => {
  const rival = await createConnection(fleet.settings.mysqlUrls[0])
  onTestFinished(() => rival.end())
  await rival.query('BEGIN')
  // InnoDB rolls back whichever transaction has written less.
  await rival.query('INSERT INTO gates VALUES ?', [Array.from({ length: 100 }, (_, id) => [id])])
  const called = new Promise<void>((resolve) => {
    hooks.ann = (transaction) => {
      resolve()
      const queries = ['SELECT * FROM gates WHERE id = 1 FOR UPDATE', "INSERT INTO box VALUES ('ann')"]
      return Promise.all(queries.map((query) => transaction.query(query)))
    }
  })
  const granted = callsOn(fleet).grant('ann', 5)
  await called
  await rival.query("SELECT * FROM lasthit_players WHERE player_id = 'ann' FOR UPDATE")
  await rival.query('COMMIT')
  expect((await granted).status).toBe(200)
  expect([await boxOf('ann'), await fleet.inventory('ann')]).toEqual([[{ player: 'ann' }], gems(5)])
})

test('a query that a hook forgot to await still stands or falls with the grant', async () => {
  hooks.bob = (transaction) => void transaction.query("INSERT INTO no_such_box VALUES ('bob')")
  expect((await callsOn(fleet).grant('bob', 5)).status).toBe(500)
  expect(await fleet.inventory('bob')).toEqual([])
  hooks.bob = (transaction) => void transaction.query("INSERT INTO box VALUES ('bob')")
  await callsOn(fleet).grant('bob', 5)
  expect([await boxOf('bob'), await fleet.inventory('bob')]).toEqual([[{ player: 'bob' }], gems(5)])
})
