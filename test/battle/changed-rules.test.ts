import { describe, test, vi } from 'vitest'
import { audit } from '../../src/index.js'
import { until } from '../support/desk.js'
import { GEM, startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'
import { brawl, explained, listed, parkedReason } from './brawl.js'

// Most of these wait for a job.
vi.setConfig({ maxConcurrency: 12 })

const COIN = { item: 'coin', amount: 1 }
const PARKED = { code: 'battle_parked', closeCode: 4502 }

/** One node and one battle. `deploy` replaces every node with one that has other rules. */
async function setUp({ onTestFinished }, variant = {}) {
  const stores = await freshStores({ shards: 1 })
  const fleet = await startFleet({ stores, options: { rules: [brawl(variant)], actionsPerSecond: 1e6 } })
  onTestFinished(fleet.stop)
  const id = await fleet.create({ rules: 'brawl' })
  return {
    fleet,
    id,
    async deploy(next = {}) {
      await fleet.stop()
      fleet.nodes.length = 0
      await fleet.addNode({ rules: [brawl(next)] })
    },
    goesOn: () => until(async () => (await listed(fleet, id)).status !== 'parked'),
    breaches: async (next = {}) => (await audit({ ...fleet.settings, rules: [brawl(next)] })).breaches,
  }
}

async function hit(socket, fromSeq, toSeq) {
  const acks = []
  for (let seq = fromSeq; seq <= toSeq; seq++) acks.push(await socket.act(seq, 'hit'))
  return acks
}

/** Logs commands that change nothing, until a checkpoint is stored. */
async function passCheckpoint(fleet, id) {
  const idle = async (_, n) => {
    const player = await fleet.player(id, `idler-${n}`)
    await Promise.all(Array.from({ length: 1000 }, () => player.act('wait')))
    player.close()
  }
  await Promise.all(Array.from({ length: 20 }, idle))
  // A checkpoint is held back until enough answers follow it.
  await idle(null, 20)
  await until(async () => (await fleet.everywhere('SELECT position FROM lasthit_checkpoints')).length > 0)
}

describe.concurrent('rules that change under one version', () => {
  test('park the battle at the first answer that differs, until the old ones are back', async (context) => {
    const { expect } = context
    const { fleet, id, deploy, goesOn, breaches } = await setUp(context)
    const acks = await hit(await fleet.join(id, 'ann', { session: 's' }), 1, 6)

    await deploy({ damage: 200 })
    expect(await (await fleet.knock(id, 'bob')).refusal()).toEqual(PARKED)
    const reason = await parkedReason(fleet, id)
    const parkedAt = Date.now()
    for (const part of [/segment \d+/, /\bann\b/, /action 1\b/]) expect(reason).toMatch(part)
    expect(await fleet.battle(id)).toMatchObject({ status: 'parked', outcome: null })
    expect(await fleet.ledgerOf(id)).toEqual([])

    await deploy()
    const mendedAt = Date.now()
    await goesOn()
    const ann = await fleet.join(id, 'ann', { session: 's', attempt: 1 })
    const ageMs = Date.now() - Date.parse((await fleet.battle(id)).createdAt)
    expect(ann.joined).toMatchObject({ resumed: true, lastSeq: 6, state: { hp: 400 } })
    expect(ann.joined.clock.timeMs).toBeLessThanOrEqual(ageMs - (mendedAt - parkedAt))
    expect(await hit(ann, 1, 6)).toEqual(acks)
    await hit(ann, 7, 10)
    expect((await ann.next('granted')).items).toEqual([GEM, COIN])
    expect(await breaches()).toEqual([])
  })

  test('park the battle if they give the same answers, but end it sooner', async (context) => {
    const { expect } = context
    const { fleet, id, deploy } = await setUp(context, { mute: true })
    await hit(await fleet.join(id, 'ann'), 1, 6)
    await deploy({ mute: true, damage: 200 })
    expect(await (await fleet.knock(id, 'bob')).refusal()).toEqual(PARKED)
    const reason = await parkedReason(fleet, id)
    for (const part of [/segment \d+/, /\bann\b/, /action 5\b/]) expect(reason).toMatch(part)
    expect(await fleet.ledgerOf(id)).toEqual([])
  })

  test('park the battle if they would undo a kill that was acknowledged and not yet paid', async (context) => {
    const { expect } = context
    const { fleet, id, deploy, goesOn } = await setUp(context, { mute: true, bug: true })
    await hit(await fleet.join(id, 'ann'), 1, 10)
    await parkedReason(fleet, id)
    await deploy({ mute: true, damage: 50 })
    await until(async () => /segment \d+ .* ends the battle/.test(await parkedReason(fleet, id)))
    await until(() => fleet.logs.some(({ battle, msg }) => battle === id && msg === 'battle stays parked'))
    await deploy({ mute: true })
    await goesOn()
    await until(async () => (await fleet.ledgerOf(id)).length > 0)
    expect((await fleet.battle(id)).outcome).toMatchObject({ reason: 'killed', winner: 'ann' })
  })

  test('park a battle that is past a checkpoint, and name a difference from before it', async (context) => {
    const { expect } = context
    const { fleet, id, deploy } = await setUp(context)
    const ann = await fleet.join(id, 'ann')
    await hit(ann, 1, 5)
    await passCheckpoint(fleet, id)
    await hit(ann, 6, 6)
    await deploy({ damage: 200 })
    expect(await (await fleet.knock(id, 'bob')).refusal()).toEqual(PARKED)
    const reason = await parkedReason(fleet, id)
    for (const part of [/\bann\b/, /action 1\b/]) expect(reason).toMatch(part)
  })

  test('leave an action that threw refused, and pay the kill that was acknowledged', async (context) => {
    const { expect } = context
    const { fleet, id, deploy, goesOn, breaches } = await setUp(context, { bug: true })
    const [ann, bob] = [await fleet.join(id, 'ann', { session: 's' }), await fleet.join(id, 'bob')]
    const refused = await ann.act(1, 'smash')
    expect(refused.error.code).toBe('rule_error')
    expect((await hit(bob, 1, 10)).at(-1).result).toEqual({ hp: 0 })
    expect(await parkedReason(fleet, id)).toContain('the bug')

    await deploy()
    await goesOn()
    const back = await fleet.join(id, 'ann', { session: 's', attempt: 1 })
    expect((await back.next('ended')).outcome).toMatchObject({ reason: 'killed', winner: 'bob' })
    expect(await back.act(1, 'smash')).toEqual(refused)
    await until(async () => (await fleet.ledgerOf(id)).length === 3)
    expect(await fleet.inventory('ann')).toEqual([COIN])
    expect(await fleet.inventory('bob')).toContainEqual(GEM)
    expect((await explained(fleet, id, 'ann')).evidence.record.play).toMatchObject({ counted: 0, refused: 1 })
    expect(await breaches()).toEqual([])
  })

  test('go on past a checkpoint when the mend of a timer adds a field to the state', async (context) => {
    const { expect } = context
    const { fleet, id, deploy, goesOn, breaches } = await setUp(context, { bug: true })
    const ann = await fleet.join(id, 'ann')
    await hit(ann, 1, 6)
    await passCheckpoint(fleet, id)
    await ann.act(7, 'arm')
    expect(await parkedReason(fleet, id)).toContain('the bug')

    await deploy({ tally: true })
    await goesOn()
    const bob = await fleet.join(id, 'bob')
    expect(bob.joined.state).toMatchObject({ hp: 400, hits: 6 })
    await hit(bob, 1, 4)
    expect((await bob.next('granted')).items).toEqual([GEM, COIN])
    expect(await breaches({ tally: true })).toEqual([])
  })

  test('never park a battle that is past a checkpoint for a new field and view alone', async (context) => {
    const { expect } = context
    const { fleet, id, deploy } = await setUp(context)
    await hit(await fleet.join(id, 'ann'), 1, 6)
    await passCheckpoint(fleet, id)
    await deploy({ tally: true })
    const bob = await fleet.join(id, 'bob')
    expect(bob.joined.state).toMatchObject({ hp: 400, hits: 6 })
    expect((await bob.act(1, 'hit')).result).toEqual({ hp: 300 })
    expect(fleet.logs.filter(({ level }) => level >= 50)).toEqual([])
  })
})

describe.concurrent('two nodes whose rules differ under one version', () => {
  test('acknowledge nothing that the log contradicts while both have players', async (context) => {
    const { expect } = context
    const { fleet, id, deploy, goesOn, breaches } = await setUp(context)
    await fleet.addNode({ rules: [brawl({ damage: 200 })] })
    const ann = await fleet.join(id, 'ann', { session: 's' })
    const bob = await fleet.join(id, 'bob', { session: 's', node: 1 })
    const hitUntilStopped = async (socket) => {
      await hit(socket, 1, 10).catch(() => {})
      return socket.all('ack')
    }
    const told = await Promise.all([ann, bob].map(hitUntilStopped))
    for (const socket of [ann, bob]) {
      expect(await socket.refusal()).toEqual(PARKED)
      expect(socket.all('ended')).toEqual([])
    }

    // Either node may have been the first to write, and the log then stands by its rules.
    expect(told.filter((acks) => acks.length > 0)).toHaveLength(1)
    const rules = { damage: told[0].length > 0 ? 100 : 200 }
    await deploy(rules)
    await goesOn()
    for (const [n, player] of ['ann', 'bob'].entries()) {
      const socket = await fleet.join(id, player, { session: 's', attempt: 1 })
      expect(await hit(socket, 1, told[n].length)).toEqual(told[n])
    }
    expect(await breaches(rules)).toEqual([])
  })

  test('play no further than the outcome of a log that has no checksums', async (context) => {
    const { expect } = context
    const { fleet, id } = await setUp(context)
    const hits = [1, 2, 3, 4, 5].map((seq) => ['act', 'ann', 1, seq, 'hit'])
    await fleet.tables.writeLog(id, [[0, [['join', 'ann', 1, {}], ...hits]]])
    const bob = await fleet.join(id, 'bob')
    expect(bob.joined.state).toMatchObject({ hp: 500 })

    await fleet.battle(id, await fleet.addNode({ rules: [brawl({ damage: 200 })] }))
    await expect(bob.next('ended')).rejects.toThrow('battle_parked')
    await fleet.tables.untilPaid(id)
    expect(await (await fleet.knock(id, 'cat')).refusal()).toEqual(PARKED)
    expect(await fleet.everywhere(`SELECT position FROM lasthit_segments WHERE body LIKE '%"cat"%'`)).toEqual(
      [],
    )
  })

  test('acknowledge no hit and show no other killer after one of them has paid', async (context) => {
    const { expect } = context
    const { fleet, id } = await setUp(context, { mute: true, damage: 200 })
    await fleet.addNode({ rules: [brawl({ mute: true })] })
    const bob = await fleet.join(id, 'bob', { node: 1 })
    const ann = await fleet.join(id, 'ann')
    await hit(ann, 1, 5)
    await hit(bob, 1, 5).catch(() => {})
    expect(bob.all('ack').filter(({ error }) => !error)).toEqual([])

    await fleet.nodes[1].close()
    await until(async () => (await fleet.inventory('ann')).length === 2)
    const late = await fleet.addNode({ rules: [brawl({ mute: true })] })
    const again = await fleet.knock(id, 'bob', { node: late })
    await hit(again, 1, 5).catch(() => {})
    expect(again.all('ack').filter(({ error }) => !error)).toEqual([])
    for (const { outcome } of [bob, again].flatMap((socket) => socket.all('ended')))
      expect(outcome.winner).toBe('ann')
    expect(await fleet.battle(id, late)).toMatchObject({ status: 'ended', state: { killer: 'ann' } })
  })
})
