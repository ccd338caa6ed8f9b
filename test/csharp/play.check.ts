import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, test } from 'vitest'
import { signTicket } from '../../src/index.js'
import { raid } from '../../src/rules/index.js'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet, TOKEN_SECRET } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { TRANSPORTS } from '../support/transports.js'
import { isAnswered, startCsharp } from './support.js'

/** Longer than a node keeps a peer that answers no ping. */
const SUSPENDED_MS = 45_000
const tally = {
  ...raid,
  name: 'tally',
  view: ({ boss }) => ({ z: 0, 10: boss.hp, 9: -boss.hp, a: [{ 2: boss.hp / 8, 1: `${boss.hp}` }] }),
}

let fleet: Fleet
const csharp = startCsharp()
beforeAll(async () => {
  fleet = await startFleet({ nodes: 0, options: { rules: [tally], publicSpectators: true } })
  for (const transport of TRANSPORTS) await fleet.addNode({ transport })
})
afterAll(() => Promise.all([csharp.stop(), fleet.stop()]))

async function join(battle, player, { node = 0, claims = {}, by = csharp, ...more } = {}) {
  const ticket = await fleet.ticket(player, claims)
  const client = await by.open({ urls: [fleet.urlOf(node)], battle, ticket, ...more })
  await client.when(({ status }) => status === 'live')
  return client
}

const ways = TRANSPORTS.flatMap((transport, node) =>
  ['compact', 'json'].map((encoding) => ({ transport, node, encoding })),
)

describe.concurrent.for(ways)('on $transport, with $encoding ticks', ({ node, encoding }) => {
  test('a player fells a boss of five billion HP, and a spectator sees the prize paid', async ({
    expect,
  }) => {
    const battle = await fleet.create(flatRaid({ hp: 5e9, name: '2027-01-22T00:00:00.000+09:00' }))
    const claims = { name: '竜🐉'.slice(0, 2), stats: { attack: 4.5e9 } }
    const spectator = await csharp.open({ role: 'spectator', urls: [fleet.urlOf(node)], battle, encoding })
    await spectator.when(({ status }) => status === 'live')
    const player = await join(battle, 'ann', { node, encoding, claims })
    await player.act(ATTACK)
    await player.when(({ state }) => state.hp === 5e8)
    await player.act(ATTACK)

    const report = await player.when(({ granted }) => granted.length > 0)
    expect(report).toMatchObject({
      answers: [{ result: { damage: 4.5e9 } }, { result: { damage: 5e8 } }],
      state: { name: '2027-01-22T00:00:00.000+09:00', players: [{ name: '竜\ufffd', contribution: 5e9 }] },
      outcome: { reason: 'killed', winner: 'ann', winningTeam: null },
      granted: [{ id: battle, items: [GEM] }],
      tasks: ['RanToCompletion', 'RanToCompletion'],
    })
    const seen = await spectator.when(({ rewards }) => rewards?.[0].paid)
    const { state } = (await fleet.join(battle, 'late')).joined
    expect([report.state, seen.state]).toEqual([state, state])
  })

  test('a view whose keys look like numbers is followed', async ({ expect }) => {
    const player = await join(await fleet.create({ ...flatRaid(), rules: 'tally' }), 'bob', {
      node,
      encoding,
    })
    await player.act(ATTACK)
    const { state } = await player.when(({ state }) => state[10] !== 1000)
    expect(state).toEqual(tally.view({ boss: { hp: 900 } }))
  })
})

describe.concurrent('the C# client', () => {
  test('goes on after a suspension in which the node cut it off and its ticket expired', async ({
    expect,
    onTestFinished,
  }) => {
    const app = startCsharp()
    onTestFinished(() => app.stop())
    const battle = await fleet.create()
    const stale = await signTicket(TOKEN_SECRET, { sub: 'sleeper', battle }, SUSPENDED_MS - 5000)
    const tickets = [stale, stale, await fleet.ticket('sleeper')]
    const player = await join(battle, 'sleeper', { by: app, tickets })
    for (let hits = 0; hits < 3; hits++) await player.act(ATTACK)
    process.kill(app.pid, 'SIGSTOP')
    const other = await fleet.player(battle, 'other', { attack: 1 })
    const missed = other.position
    await Promise.all([sleep(SUSPENDED_MS), other.act(ATTACK)])
    await expect.poll(() => other.state.players[0].online).toBe(false)
    process.kill(app.pid, 'SIGCONT')

    await player.act(ATTACK)
    const report = await player.when((report) => isAnswered(report) && report.state.hp <= 599)
    expect(report.answers.map(({ seq, result }) => [seq, result.damage])).toEqual(
      [1, 2, 3, 4].map((seq) => [seq, 100]),
    )
    expect(report).toMatchObject({ state: { hp: 599 }, statuses: ['live', 'reconnecting', 'live'] })
    expect(report.lostAt, 'the position shown before it reconnected').toBeLessThan(missed)
  })

  test('has a typed field for all that a raid shows, and a move for each action', async ({ expect }) => {
    const skills = { heal: {}, buff: {}, debuff: {}, revive: {}, elixir: {} }
    const phases = [{ name: 'Rage', hpPercent: 95, blast: 500 }]
    const battle = await fleet.create(flatRaid({ skills, phases, cooldownMs: 1, knockOutMs: 600_000 }))
    const weak = { claims: { stats: { hp: 1, attack: 10_000 } } }
    const [cy, di] = [
      await join(battle, 'cy'),
      await join(battle, 'di', weak),
      await join(battle, 'ed', weak),
    ]
    const moves = [
      [cy, 'Attack', 'AttackResult'],
      [cy, 'Heal', 'SupportResult'],
      [cy, 'Buff', 'SupportResult'],
      [cy, 'Debuff', 'MoveResult'],
      [cy, 'Revive', 'SupportResult', 'ed'],
      [di, 'Elixir', 'ElixirResult'],
      [di, 'Attack', 'AttackResult'],
    ]
    for (const [player, name, type, target] of moves) {
      await player.call('move', { name, target })
      const { result, error } = (await player.when(isAnswered)).answers.at(-1)
      expect(error, name).toBeUndefined()
      expect(await csharp.typed(type, result)).toEqual(result)
    }
    const { state, privateView, answers } = await cy.when(({ outcome }) => outcome)
    expect(await csharp.typed('RaidView', state)).toEqual(state)
    expect(await csharp.typed('CooldownsView', privateView)).toEqual([answers[0].result.readyAtMs, 0])
  })

  test('shows a spectator the roster and the action count, and stops the clock while the server is overdue', async ({
    expect,
    onTestFinished,
  }) => {
    const link = await startProxy(fleet.urlOf(0))
    onTestFinished(() => link.stop())
    const battle = await fleet.create()
    const player = await fleet.player(battle, 'jo', { claims: { name: 'Jo' } })
    const spectator = await csharp.open({ role: 'spectator', urls: [link.url], battle, details: true })
    await spectator.when(({ roster }) => roster.length > 0)
    await player.act(ATTACK)
    const { roster } = await spectator.when(({ roster }) => roster[0].contribution > 0)
    expect(roster).toEqual([{ id: 'jo', name: 'Jo', team: null, kicked: false, rank: 1, contribution: 100 }])
    await spectator.when(({ acted }) => acted === 1)

    link.blackhole()
    const { clock } = await spectator.when(({ status }) => status === 'waiting')
    await player.act(ATTACK)
    expect((await spectator.report()).clock).toEqual(clock)
    await link.resume()
    await spectator.when(({ status, state }) => status === 'live' && state.hp === 800)
  })

  test('tells of the ending once, though each connection brings it', async ({ expect, onTestFinished }) => {
    const link = await startProxy(fleet.urlOf(0))
    onTestFinished(() => link.stop())
    const player = await join(await fleet.create(flatRaid({ hp: 100 })), 'kim', { node: link })
    await player.act(ATTACK)
    await player.when(({ outcome }) => outcome)
    link.cut()
    await player.act(ATTACK)
    expect((await player.when(isAnswered)).endings).toBe(1)
  })

  test('runs its clock on between ticks', async ({ expect }) => {
    const player = await join(await fleet.create(), 'flo')
    const before = await player.report()
    const after = await player.when(({ clock }) => clock.timeMs > before.clock.timeMs + 300)
    expect(after.state).toEqual(before.state)
  })

  test('loses nothing to a handler that throws, and may be disposed of from one', async ({ expect }) => {
    const player = await join(await fleet.create(), 'gus')
    await player.call('handler', { that: 'throws' })
    for (let hits = 0; hits < 10; hits++) await player.act(ATTACK)
    const report = await player.when(({ granted }) => granted.length > 0)
    expect([isAnswered(report), report.state.hp, report.thrown > 0]).toEqual([true, 0, true])

    const leaver = await join(await fleet.create(), 'hal')
    await leaver.call('handler', { that: 'disposes' })
    await leaver.act(ATTACK)
    const closed = await leaver.when(({ status }) => status === 'closed')
    expect(closed.tasks).toEqual(['RanToCompletion', 'Faulted'])
    await leaver.act(ATTACK)
    expect((await leaver.report()).answers.at(-1)).toEqual({ failed: 'closed' })
  })

  test('names a bad URL, a missing battle, a large action and too many actions', async ({ expect }) => {
    const ticket = await fleet.ticket('ida')
    const errorAt = async (url) =>
      (await (await csharp.open({ urls: [url], battle: 'none', ticket })).when(({ error }) => error)).error
    expect([await errorAt('battles'), await errorAt(fleet.urlOf(0))]).toEqual(['bad_url', 'battle_not_found'])

    const waiting = await csharp.open({ urls: [fleet.urlOf(0)], battle: 'none', tickets: [null] })
    await waiting.act('竜'.repeat(320))
    await Promise.all(Array.from({ length: 1025 }, () => waiting.act(ATTACK)))
    const { answers } = await waiting.report()
    expect(answers.filter(Boolean)).toEqual([{ failed: 'too_large' }, { failed: 'too_many_in_flight' }])
  })
})
