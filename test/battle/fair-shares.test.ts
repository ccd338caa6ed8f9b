import { afterAll, beforeAll, describe, test } from 'vitest'
import { until } from '../support/desk.js'
import { type Fleet, flatRaid, GEM, startFleet, uniqueId } from '../support/fleet.js'
import { brawl, explained, order, parkedReason } from './brawl.js'

const COMMANDS = 100

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({
    options: { rules: [brawl()], commandsPerPlayer: COMMANDS, actionsPerSecond: 1e6 },
  })
})
afterAll(() => fleet.stop())

/** Sends one action after another until the server hangs up, and returns the acks. */
async function flood(socket, action) {
  for (let seq = 1; seq <= 2 * COMMANDS; seq++) if (!(await socket.act(seq, action).catch(() => null))) break
  return socket.all('ack')
}

describe.concurrent('a player’s share of the log', () => {
  test.for([
    ['the fight', {}, 'bad_action'],
    ['the lobby', { startsAt: new Date(Date.now() + 3_600_000).toISOString() }, 'not_started'],
  ])('is used up by the bytes of refused actions in %s', async ([, when, code], { expect }) => {
    const id = await fleet.create({ ...flatRaid(), ...when })
    const ann = await fleet.join(id, 'ann')
    // 900 bytes in 300 characters, so each counts eight times.
    const acks = await flood(ann, '炎'.repeat(300))
    expect(acks.map(({ error }) => error.code)).toEqual(Array(Math.ceil((COMMANDS - 1) / 8)).fill(code))
    expect(await ann.refusal()).toEqual({ code: 'log_full', closeCode: 4403 })
    expect((await (await fleet.knock(id, 'ann')).refusal()).code).toBe('log_full')
    expect((await (await fleet.join(id, 'bob')).act(1)).seq).toBe(1)
  })

  test('counts a small action once', async ({ expect }) => {
    const ann = await fleet.join(await fleet.create({ rules: 'brawl' }), 'ann')
    expect(await flood(ann, 'wait')).toHaveLength(COMMANDS - 1)
  })

  test('is used up by the bytes of refused joins', async ({ expect }) => {
    const id = await fleet.create()
    const claims = { stats: { attack: 'x'.repeat(900) } }
    const codes = []
    while (codes.length < 20 && codes.at(-1) !== 'log_full')
      codes.push((await (await fleet.knock(id, 'eve', { claims })).refusal()).code)
    expect(new Set(codes)).toEqual(new Set(['bad_stats', 'log_full']))
  })
})

describe.concurrent('the engine', () => {
  test('neither pays nor ranks a kicked player, whatever the rules say', async ({ expect }) => {
    const id = await fleet.create({ rules: 'brawl' })
    const [cheat, honest] = [uniqueId('p'), uniqueId('p')]
    const [first, second] = [await fleet.join(id, cheat), await fleet.join(id, honest)]
    for (let seq = 1; seq <= 9; seq++) await first.act(seq, 'hit')
    await order(fleet, id, 'kick', { player: cheat })
    await second.act(1, 'hit')
    expect((await second.next('granted')).items).toContainEqual(GEM)
    expect((await explained(fleet, id, honest)).evidence.record.award.rank).toBe(1)
    expect(await explained(fleet, id, cheat)).toMatchObject({
      verdict: 'kicked',
      evidence: { record: { award: { rank: null, grants: [] } } },
    })
    expect(await fleet.inventory(cheat)).toEqual([])
  })

  test('names no kicked player as the winner', async ({ expect }) => {
    const id = await fleet.create({ rules: 'brawl', config: { durationMs: 4000 } })
    const [cheat, honest] = [uniqueId('p'), uniqueId('p')]
    const [first, second] = await Promise.all([fleet.join(id, cheat), fleet.join(id, honest)])
    await first.act(1, 'hit')
    expect((await order(fleet, id, 'kick', { player: cheat })).status).toBe(200)
    expect((await second.next('ended')).outcome).toEqual({
      reason: 'timeout',
      winner: null,
      winningTeam: null,
    })
    await until(async () => (await explained(fleet, id, honest)).evidence.record.paidInFull)
    expect(await fleet.inventory(cheat)).toEqual([])
  })

  test('names the hook, the player and the fault of a bad reward', async ({ expect }) => {
    const id = await fleet.create({ rules: 'brawl', config: { prize: -5 } })
    await (await fleet.join(id, 'ann')).act(1, 'smash')
    const reason = await parkedReason(fleet, id)
    for (const part of [/rewards/, /\bann\b/, /amount/, /^[^\n{]+$/]) expect(reason).toMatch(part)
    expect(await fleet.ledgerOf(id)).toEqual([])
  })
})
