import { describe, test } from 'vitest'
import { defineRules, z } from '../../src/rules/index.js'
import { startFleet } from '../support/fleet.js'

/** A counter whose faults can be asked for. `flaws` is shared with the test, which mends it. */
function counter(flaws = {}) {
  return defineRules({
    name: 'counter',
    version: 1,
    config: z.object({ durationMs: z.int().default(600_000) }),
    action: z.enum(['add', 'nan', 'throw', 'arm', 'drift', 'end']),
    setup: () => ({ count: 0 }),
    act(state, _, action, battle) {
      state.count += action === 'nan' ? Number.NaN : action === 'drift' ? Math.random() : 1
      if (action === 'throw') throw new Error('halfway through')
      if (action === 'arm') battle.schedule(battle.nowMs + 1, 'bomb')
      if (action === 'end') battle.end('done')
      return null
    },
    timer() {
      if (flaws.timer) throw new Error('the bomb went off')
    },
    view: (state) => ({ ...state }),
    outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
  })
}

async function setUp({ onTestFinished }, flaws = {}) {
  const fleet = await startFleet({ nodes: 2, options: { rules: [counter(flaws)], actionsPerSecond: 1e6 } })
  onTestFinished(() => fleet.stop())
  return { fleet, battle: await fleet.create({ rules: 'counter' }) }
}

describe.concurrent('a fault in the rules', () => {
  test('refuses the action that yields NaN or throws halfway, and leaves the state as it was', async (context) => {
    const { expect } = context
    const { fleet, battle } = await setUp(context)
    const [a, b] = [await fleet.player(battle, 'a'), await fleet.player(battle, 'b', { node: 1 })]
    const acks = await Promise.all([
      ...['add', 'nan', 'add', 'throw', 'add'].map((action) => a.act(action)),
      b.act('add'),
    ])
    expect(acks.map((ack) => ack.error?.code)).toEqual([
      undefined,
      'rule_error',
      undefined,
      'rule_error',
      undefined,
      undefined,
    ])
    for (const node of [0, 1]) expect((await fleet.battle(battle, node)).state).toEqual({ count: 4 })
    expect(fleet.logs).toContainEqual(
      expect.objectContaining({ msg: 'the rules threw', battle, player: 'a' }),
    )
    await a.act('end')
    await b.ended
    expect(await fleet.breaches()).toEqual([])
  })

  test('in a timer parks that battle alone, until the rules are mended', async (context) => {
    const { expect } = context
    const flaws = { timer: true }
    const { fleet, battle } = await setUp(context, flaws)
    const bystander = await fleet.player(await fleet.create({ rules: 'counter' }), 'b')
    const socket = await fleet.join(battle, 'a')
    await socket.act(1, 'arm')
    expect(await socket.refusal()).toEqual({ code: 'battle_parked', closeCode: 4502 })
    expect(JSON.stringify(socket.messages)).not.toContain('bomb')
    const parked = async () => (await fleet.api('GET', '/v1/battles?status=parked')).body.battles
    await expect.poll(parked).toMatchObject([{ id: battle, parkedReason: 'the bomb went off' }])
    expect((await fleet.battle(battle, 1)).status).toBe('parked')
    expect((await bystander.act('add')).error).toBeUndefined()

    flaws.timer = false
    const back = await fleet.player(battle, 'a', { node: 1 })
    expect((await back.act('add')).seq).toBe(2)
    expect(await fleet.battle(battle)).toMatchObject({ status: 'active', state: { count: 2 } })
  })

  test('that makes nodes disagree parks the battle at the next checkpoint', async (context) => {
    const { expect } = context
    const { fleet, battle } = await setUp(context)
    const players = await Promise.all(
      Array.from({ length: 20 }, (_, n) => fleet.player(battle, `p${n}`, { node: n % 2 })),
    )
    await players[0].act('drift')
    for (const player of players) for (let count = 0; count < 1024; count++) player.act('add').catch(() => {})
    const parked = async () => (await fleet.api('GET', '/v1/battles?status=parked')).body.battles
    await expect.poll(parked).toMatchObject([{ parkedReason: expect.stringContaining('deterministic') }])
  })
})
