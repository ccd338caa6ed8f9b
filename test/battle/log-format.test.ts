import { afterAll, beforeAll, describe, test } from 'vitest'
import { type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { listed, order } from './brawl.js'

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet()
})
afterAll(() => fleet.stop())

const DECLINED = { code: 'format_unknown', closeCode: 4501 }

const sql = (id, text, values = []) => fleet.sql(fleet.shardOf(id), text, [...values, id])
const segmentsOf = (id) => sql(id, 'SELECT body FROM lasthit_segments WHERE battle_id = ? ORDER BY position')

/** Appends a segment, as a newer node would. */
function plant(id, format, commands) {
  const body = JSON.stringify({ format, batches: [['newer', 1, Date.now(), commands]] })
  const next = 'SELECT ?, ?, COALESCE(MAX(position), 0) + 1 FROM lasthit_segments WHERE battle_id = ?'
  return sql(id, `INSERT INTO lasthit_segments (body, battle_id, position) ${next}`, [body, id])
}

const FOREIGN = {
  'a segment of a later format': (id) => plant(id, 3, []),
  'a command that it does not know': (id) => plant(id, 2, [['dance', 'ann', 1, { kind: 'cancel' }]]),
  'an order that it does not know': (id) => plant(id, 2, [['order', 'o', 1, { kind: 'undo', reason: 'x' }]]),
}

async function expectDeclined(expect, id) {
  const segments = await segmentsOf(id)
  expect(await (await fleet.knock(id, 'bob')).refusal()).toEqual(DECLINED)
  expect((await fleet.battle(id)).error.code).toBe('format_unknown')
  expect((await order(fleet, id, 'cancel')).body.error.code).toBe('format_unknown')
  expect(await listed(fleet, id)).toMatchObject({ status: 'active', parkedReason: null })
  expect(fleet.logs).not.toContainEqual(expect.objectContaining({ battle: id, msg: 'battle parked' }))
  expect(await segmentsOf(id)).toEqual(segments)
}

describe.concurrent('a node', () => {
  test('writes the version of the format into a battle and each segment', async ({ expect }) => {
    const id = await fleet.create()
    await (await fleet.join(id, 'ann')).act(1)
    const [{ definition }] = await sql(id, 'SELECT definition FROM lasthit_battles WHERE id = ?')
    expect(JSON.parse(definition).format).toBe(2)
    expect(new Set((await segmentsOf(id)).map(({ body }) => JSON.parse(body).format))).toEqual(new Set([2]))
  })

  test('declines a battle of a later format, and does not park it', async ({ expect }) => {
    // The node that creates a battle has read its definition for good.
    const creator = await fleet.addNode()
    const id = await fleet.create(flatRaid(), { node: creator })
    await creator.close()
    await fleet.tables.replaceText(id, 'definition', '"format":2', '"format":3')
    await expectDeclined(expect, id)
  })

  test.for(Object.keys(FOREIGN))('declines a log with %s, and does not park it', async (what, { expect }) => {
    const id = await fleet.create()
    await FOREIGN[what](id)
    await expectDeclined(expect, id)
  })

  test.for(Object.keys(FOREIGN))('sends its players elsewhere on meeting %s', async (what, { expect }) => {
    const id = await fleet.create()
    const ann = await fleet.join(id, 'ann')
    await ann.act(1)
    await FOREIGN[what](id)
    ann.send({ type: 'act', seq: 2, action: { type: 'attack' } })
    expect(await ann.refusal()).toEqual(DECLINED)
    expect(ann.all('ack')).toHaveLength(1)
    await expectDeclined(expect, id)
  })
})
