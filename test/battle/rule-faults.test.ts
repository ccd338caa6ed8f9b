import { describe, test } from 'vitest'
import { RuleBook } from '../../src/engine/rule-book.js'
import { defineRules, z } from '../../src/rules/index.js'
import { GEM, startFleet } from '../support/fleet.js'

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
    view(state) {
      if (flaws.view && state.count > 0) throw new Error('no view')
      return flaws.cycle ? Object.assign(flaws.cycle, { self: flaws.cycle }) : { ...state }
    },
    outcome(_, __, { players }) {
      if (flaws.outcome) throw new Error('no outcome')
      return { winner: players[0]?.id ?? null, winningTeam: null, ranking: [] }
    },
    rewards(_, { winner }) {
      if (flaws.rewards) throw new Error('no rewards')
      return [{ player: winner, tier: 'winner', items: [GEM] }]
    },
  })
}

async function setUp({ onTestFinished }, flaws = {}) {
  const fleet = await startFleet({ nodes: 2, options: { rules: [counter(flaws)], actionsPerSecond: 1e6 } })
  onTestFinished(() => fleet.stop())
  const parked = async () => (await fleet.api('GET', '/v1/battles?status=parked')).body.battles
  return { fleet, parked, battle: await fleet.create({ rules: 'counter' }) }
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
    const { fleet, parked, battle } = await setUp(context, flaws)
    const bystander = await fleet.player(await fleet.create({ rules: 'counter' }), 'b')
    const socket = await fleet.join(battle, 'a')
    await socket.act(1, 'arm')
    expect(await socket.refusal()).toEqual({ code: 'battle_parked', closeCode: 4502 })
    expect(JSON.stringify(socket.messages)).not.toContain('bomb')
    await expect.poll(parked).toMatchObject([{ id: battle, parkedReason: 'the bomb went off' }])
    expect((await fleet.battle(battle, 1)).status).toBe('parked')
    expect((await bystander.act('add')).error).toBeUndefined()

    flaws.timer = false
    const back = await fleet.player(battle, 'a', { node: 1 })
    expect((await back.act('add')).seq).toBe(2)
    expect(await fleet.battle(battle)).toMatchObject({ status: 'active', state: { count: 2 } })
  })

  test.for(['view', 'outcome', 'rewards'])(
    'in %s parks the battle at its end, and the winner is paid once when the rules are mended',
    async (hook, context) => {
      const { expect } = context
      const flaws = { [hook]: true }
      const { fleet, parked, battle } = await setUp(context, flaws)
      const [winner, other] = [await fleet.player(battle, 'a'), await fleet.join(battle, 'b', { node: 1 })]
      const ack = winner.act('end')
      expect(await other.refusal()).toEqual({ code: 'battle_parked', closeCode: 4502 })
      await expect.poll(parked).toMatchObject([{ id: battle, parkedReason: `no ${hook}` }])
      expect(await fleet.ledgerOf(battle)).toEqual([])

      flaws[hook] = false
      expect(await ack).toEqual({ seq: 1, result: null })
      expect(await winner.ended).toMatchObject({ reason: 'done', winner: 'a' })
      await expect.poll(() => fleet.ledgerOf(battle)).toMatchObject([{ player: 'a', ...GEM }])
      expect(await fleet.breaches()).toEqual([])
    },
  )

  test('in the view parks the battle when a job is the first to meet it', async (context) => {
    const flaws = {}
    const { fleet, parked, battle } = await setUp(context, flaws)
    await (await fleet.join(battle, 'a')).act(1, 'add')
    await fleet.stop()
    await fleet.tables.loseProgress(battle)
    flaws.view = true
    fleet.nodes.length = 0
    await fleet.addNode()
    await context.expect.poll(parked).toMatchObject([{ id: battle, parkedReason: 'no view' }])
  })

  test("that makes the view something JSON can't hold keeps its battle parked, and creates no other", async (context) => {
    const { expect } = context
    const flaws = {}
    const { fleet, parked, battle } = await setUp(context, flaws)
    flaws.cycle = {}
    expect((await fleet.battle(battle)).status).toBe('parked')
    await expect.poll(parked).toHaveLength(1)
    await expect.poll(async () => (await fleet.tables.jobs(['unpark']))[0].attempts).toBeGreaterThan(2)
    expect(fleet.logs.map(({ msg }) => msg)).not.toContain('a parked battle folds again, and goes on')
    expect(await fleet.api('PUT', '/v1/battles/another', { rules: 'counter' })).toMatchObject({
      status: 400,
      body: { error: { code: 'bad_config' } },
    })
  })

  test('such as a missing hook or schema is named before any battle is played', ({ expect }) => {
    expect(() => new RuleBook([{ ...counter(), action: undefined, outcome: undefined }])).toThrow(
      'rules: counter 1 has no action schema, no outcome hook',
    )
  })

  test('that makes nodes disagree parks the battle at the next checkpoint, and it stays parked', async (context) => {
    const { expect } = context
    const { fleet, parked, battle } = await setUp(context)
    const players = await Promise.all(
      Array.from({ length: 20 }, (_, n) => fleet.player(battle, `p${n}`, { node: n % 2 })),
    )
    await players[0].act('drift')
    for (const player of players) for (let count = 0; count < 1024; count++) player.act('add').catch(() => {})
    await expect.poll(parked).toMatchObject([{ parkedReason: expect.stringContaining('deterministic') }])
    await expect
      .poll(parked)
      .toMatchObject([{ parkedReason: expect.stringContaining('two folds of one log') }])
  })
})
