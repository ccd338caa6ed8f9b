import { createConnection } from 'mysql2/promise'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { placeOf } from '../../src/battle/finding/listing-rows.js'
import { addParticipants } from '../../src/battle/finding/participant-rows.js'
import { openShards } from '../guilds/support.js'
import { until } from '../support/desk.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'

let fleet: Fleet
let shards: ReturnType<typeof openShards>
beforeAll(async () => {
  fleet = await startFleet({ stores: await freshStores({ shards: 1 }) })
  shards = openShards(fleet.settings.mysqlUrls)
})
afterAll(() => Promise.all([fleet.stop(), shards.close()]))

const add = (battle, player) => shards.all[0].transaction((db) => addParticipants(db, battle, [player]))
const activeOf = async (player) =>
  (await fleet.api('GET', `/v1/players/${player}/battles?status=active`)).body
const isPast = async (player) =>
  (await fleet.sql(0, 'SELECT is_past FROM lasthit_participants WHERE player_id = ?', [player]))[0].is_past

/** Commits the battle's ending only once `work` waits for it, or has finished without. */
async function duringEnding(battle, work) {
  const ending = await createConnection(fleet.settings.mysqlUrls[0])
  onTestFinished(() => ending.end())
  await ending.query('BEGIN')
  await ending.query(`UPDATE lasthit_battles SET status = 'ended' WHERE id = ?`, [battle])
  const result = work()
  let isDone = false
  void Promise.allSettled([result]).then(() => {
    isDone = true
  })
  const waiting =
    'SELECT 1 FROM information_schema.PROCESSLIST WHERE id != CONNECTION_ID() AND INSTR(info, ?)'
  await until(async () => isDone || (await ending.query(waiting, [battle]))[0].length > 0)
  await ending.query('COMMIT')
  return result
}

test('tags that are set while a battle ends are refused', async () => {
  const id = await fleet.create()
  const { body } = await duringEnding(id, () => fleet.api('PUT', `/v1/battles/${id}/tags`, { tags: ['a'] }))
  expect(body).toMatchObject({ error: { code: 'battle_over' } })
})

test('a join that is saved while its battle ends is among the player’s past ones', async () => {
  const id = await fleet.create()
  await duringEnding(id, () => add(id, { id: 'late' }))
  expect(await isPast('late')).toBe(1)
})

test('a join that is saved after the kick does not bring the battle back among the player’s open ones', async () => {
  const id = await fleet.create()
  await add(id, { id: 'ann', kicked: true })
  await add(id, { id: 'ann' })
  expect(await activeOf('ann')).toMatchObject({ battles: [] })
})

test('any HP that rules show has a place in the order, which a cursor can name', () => {
  const hpOf = (hp) => placeOf({ status: 'open', free_seats: 1, summary: JSON.stringify({ hp }) }).hp
  expect([-5, 0.2, 1e30, null].map(hpOf)).toEqual([0, 1, Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER])
})
