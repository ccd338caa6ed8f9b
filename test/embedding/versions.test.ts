import { expect, it, onTestFinished } from 'vitest'
import { audit } from '../../src/index.js'
import { createRaid } from '../../src/rules/index.js'
import { flatRaid, startFleet, uniqueId } from '../support/fleet.js'

const [v1, v2] = [1, 2].map((version) => createRaid({ name: 'hunt', version, damage: () => 10 * version }))
const hunt = (more = {}) => ({ ...flatRaid({ hp: 40 }), rules: 'hunt', ...more })

it('runs each battle on its own version, and has a node without that version decline it', async () => {
  const fleet = await startFleet({ options: { rules: [v1] } })
  onTestFinished(fleet.stop)
  const before = await fleet.create(hunt())
  await fleet.addNode({ rules: [v1, v2] })
  const after = await fleet.create(hunt(), { node: 1 })
  const pinned = await fleet.create(hunt({ version: 1 }), { node: 1 })

  const sockets = await Promise.all([before, after, pinned].map((id) => fleet.join(id, 'a', { node: 1 })))
  const acks = await Promise.all(sockets.map((socket) => socket.act(1)))
  expect(acks.map(({ result }) => result.damage)).toEqual([10, 20, 10])
  expect((await fleet.join(before, 'b')).joined.state.hp).toBe(30)

  expect(await (await fleet.knock(after, 'b')).refusal()).toEqual({
    code: 'rules_unavailable',
    closeCode: 4501,
  })
  expect(await fleet.api('GET', `/v1/battles/${after}`)).toMatchObject({
    status: 503,
    body: { error: { code: 'rules_unavailable' } },
  })
  expect(await fleet.api('PUT', `/v1/battles/${uniqueId()}`, hunt({ version: 2 }))).toMatchObject({
    status: 400,
    body: { error: { code: 'unknown_rules' } },
  })

  const client = await fleet.player(after, 'b', { node: [0, 1] })
  await client.act({ type: 'attack' })
  await sockets[1].next('ended')
  expect(await fleet.battle(after, 0)).toMatchObject({ version: 2, outcome: { winner: 'b' } })
  expect((await audit({ ...fleet.settings, rules: [v1, v2] })).breaches).toEqual([])
})

it('leaves a battle that is due to a node that has its version', async () => {
  const fleet = await startFleet({ options: { rules: [v1] } })
  onTestFinished(fleet.stop)
  const startsAt = new Date(Date.now() + 3_600_000).toISOString()
  const newer = await fleet.addNode({ rules: [v2] })
  const orphan = await fleet.create(hunt({ config: { durationMs: 1 }, startsAt }), { node: 1 })
  await newer.close()
  const statuses = async () =>
    Object.fromEntries(
      (await fleet.everywhere('SELECT id, status FROM lasthit_battles')).map(({ id, status }) => [
        id,
        status,
      ]),
    )
  await fleet.tables.makeOverdue(orphan)
  const witness = await fleet.create(hunt({ config: { durationMs: 1500 } }))
  await expect.poll(async () => (await statuses())[witness]).toBe('ended')
  const runsAt = async () => (await fleet.tables.jobs(['deadline'], orphan))[0].run_at
  expect(await runsAt()).toBe(1)

  await fleet.addNode({ rules: [v1, v2] })
  await expect.poll(runsAt).toBeGreaterThan(1)
})
