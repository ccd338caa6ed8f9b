import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import pLimit from 'p-limit'
import { afterAll, beforeAll, describe, test, vi } from 'vitest'
import { until } from '../support/desk.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'
import { type NodeProcess, spawnNode } from '../support/node-process.js'
import { freshStores } from '../support/stores.js'
import { listed, order, parkedReason } from './brawl.js'

vi.setConfig({ maxConcurrency: 20 })

const CONFIG = fileURLToPath(new URL('runaway.config.js', import.meta.url))
const PARKED = { code: 'battle_parked', closeCode: 4502 }

/** A fleet whose one node is a process of its own, so that a loop which is not stopped can't hang the tests. */
async function startRunaway() {
  const fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
  const node = await spawnNode(fleet.settings, { args: ['--config', CONFIG] })
  fleet.nodes.push({ url: node.url, close: node.kill })
  return { fleet, node }
}

/** Each loop holds the node up, and on a busy machine two in a row can outlast its stores' time-outs. */
const inTurn = pLimit(1)

const create = (fleet, config = {}) => fleet.create({ rules: 'runaway', config })
const times = (node, msg, id) => node.logs.filter((line) => line.msg === msg && line.of === id).length
const errorAbout = (node, id) => until(() => node.logs.find(({ battle, err }) => battle === id && err)?.err)

describe.concurrent('rules that never return', () => {
  let fleet: Fleet
  let node: NodeProcess
  beforeAll(async () => {
    ;({ fleet, node } = await startRunaway())
  })
  afterAll(() => fleet.stop())

  test.for(['spin', 'spin in the schema'])('cost only the action "%s"', async (action, { expect }) => {
    const id = await create(fleet)
    const ann = await fleet.player(id, uniqueId('p'))
    const acks = await inTurn(() => Promise.all(['add', action, 'add'].map((one) => ann.act(one))))
    expect(acks.map(({ result, error }) => error?.code ?? result)).toEqual([1, 'rule_error', 2])
    expect((await errorAbout(node, id)).message).toMatch(/\bact/)
    expect((await fleet.battle(id)).status).toBe('active')

    const spins = times(node, 'spinning', id)
    expect((await order(fleet, id, 'cancel')).status).toBe(200)
    await ann.ended
    expect((await fleet.api('GET', `/v1/battles/${id}/replay`)).status).toBe(200)
    expect(times(node, 'spinning', id)).toBe(spins)
  })

  test.for(['join', 'schema'])('cost only the join whose %s loops', async (spin, { expect }) => {
    const id = await create(fleet)
    const knock = async () => (await fleet.knock(id, 'ann', { claims: { stats: { spin } } })).refusal()
    expect((await inTurn(knock)).code).toBe('rule_error')
    expect((await errorAbout(node, id)).message).toMatch(/join|stats/)
    expect((await (await fleet.join(id, 'bob')).act(1, 'add')).result).toBe(1)
  })

  test('park the battle at its second looping action, and it can be voided', async ({ expect }) => {
    const id = await create(fleet)
    const ann = await fleet.join(id, 'ann')
    await inTurn(async () => {
      expect((await ann.act(1, 'spin')).error.code).toBe('rule_error')
      ann.send({ type: 'act', seq: 2, action: 'spin' })
      expect(await ann.refusal()).toEqual(PARKED)
    })
    expect(await parkedReason(fleet, id)).toMatch(/\bact/)
    expect((await order(fleet, id, 'void')).body).toMatchObject({ outcome: { reason: 'void' } })
  })

  test.for(['timer', 'view', 'outcome', 'rewards'])(
    'from %s park a battle that nobody is in, are not run again by sweeps, and it can be voided',
    async (spin, { expect }) => {
      const id = uniqueId()
      await inTurn(async () => {
        await fleet.create({ rules: 'runaway', config: { spin, durationMs: 200 } }, { id })
        expect(await parkedReason(fleet, id)).toContain(spin)
      })
      expect((await errorAbout(node, id)).message).toContain(spin)
      const spins = times(node, 'spinning', id)

      // A battle that is parked later, by a throw, is folded again at each attempt of its job.
      const marker = await create(fleet, { fail: 'timer' })
      await parkedReason(fleet, marker)
      const failures = times(node, 'failing', marker)
      await until(() => times(node, 'failing', marker) > failures)
      await inTurn(async () => {
        expect(await (await fleet.knock(id, uniqueId('p'))).refusal()).toEqual(PARKED)
        expect((await fleet.battle(id)).status).toBe('parked')
        expect((await order(fleet, id, 'void')).body).toMatchObject({ outcome: { reason: 'void' } })
      })
      expect(times(node, 'spinning', id)).toBe(spins)
    },
  )

  test.for(['setup', 'config'])('from %s create no battle', async (spin, { expect }) => {
    const id = uniqueId()
    const put = () => fleet.api('PUT', `/v1/battles/${id}`, { rules: 'runaway', config: { spin } })
    expect(await inTurn(put)).toMatchObject({
      status: 400,
      body: { error: { code: 'bad_config', message: expect.stringContaining(spin) } },
    })
    expect(await listed(fleet, id)).toBeUndefined()
  })
})

test.concurrent('a node that is frozen in the middle of a hook refuses nothing and parks nothing', async ({
  expect,
  onTestFinished,
}) => {
  const { fleet, node } = await startRunaway()
  onTestFinished(fleet.stop)
  const thawLate = async (id) => {
    await until(() => times(node, 'freezing', id) > 0)
    await sleep(1000)
    node.thaw()
  }

  const acting = await create(fleet, { freeze: 'act' })
  const ann = await fleet.join(acting, 'ann')
  const [ack] = await Promise.all([ann.act(1, 'add'), thawLate(acting)])
  expect(ack.result).toBe(1)
  expect((await ann.act(2, 'add')).result).toBe(2)

  for (const freeze of ['timer', 'rewards']) {
    const id = await create(fleet, { freeze, durationMs: 200 })
    const [bob] = await Promise.all([fleet.join(id, 'bob'), thawLate(id)])
    expect((await bob.next('ended')).outcome.reason).toBe('timeout')
  }
  expect(node.logs.filter(({ level }) => level >= 50)).toEqual([])
})
