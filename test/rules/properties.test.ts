import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { Fold } from '../../src/engine/fold.js'
import { guildWar, raid } from '../../src/rules/index.js'
import { newFold, segmentOf } from '../engine/script.js'

const MAX = Number.MAX_SAFE_INTEGER
const SETTINGS = { seed: 20_270_115, numRuns: 200 }
const PLAYERS = ['a', 'b', 'c', 'd', 'e']
const teams = [
  { id: 'red', players: ['a', 'b'] },
  { id: 'blue', players: ['c', 'd', 'e'] },
]

const of = fc.constantFrom
const record = (fields, requiredKeys = Object.keys(fields)) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true })
const often = (weight, arbitrary) => ({ weight, arbitrary })
const player = of(...PLAYERS)
const stats = record({ attack: of(100, 400, 400, 1, 0, 2 ** 51, MAX), hp: of(300, 1, MAX) }, [])
const cooldownMs = of(0, 300)
const boost = record({
  percent: of(25, 10_000),
  durationMs: of(1, 900),
  cooldownMs,
  contribution: of(0, 10, MAX),
})
const skills = {
  heal: record({ amount: of(50, MAX), cooldownMs }),
  buff: boost,
  revive: record({ cooldownMs }),
}
const common = {
  hp: of(2000, 500, 20_000, MAX),
  durationMs: of(5000, 60_000),
  cooldownMs,
  variance: of(0, 1),
  knockOutMs: of(1, 700, 30_000),
  rewards: fc.constant({
    winner: [{ item: 'crown', amount: 1 }],
    participation: ['herb', 'sword'].map((item) => ({ item, amount: 1, weight: 1 })),
  }),
}
const raidRequest = record({
  config: record({
    ...common,
    skills: record({ ...skills, debuff: boost }),
    counter: record({ damage: of(200, MAX), targets: of(1, 9), afterMs: of(100, 800) }),
    phases: fc.subarray(
      [95, 90, 50].map((hpPercent) => ({
        name: 'x',
        hpPercent,
        blast: 150,
        guardPercent: hpPercent,
        counterPercent: 300,
      })),
    ),
  }),
})
const warRequest = record({
  teams: fc.constant(teams),
  config: record({
    ...common,
    skills: record(skills),
    shieldPercent: of(0, 75, 99),
    combo: record({ max: of(0, 1, 25), windowMs: of(100, 3000) }),
  }),
})

const action = fc.oneof(
  often(5, fc.constant({ type: 'attack' })),
  often(4, record({ type: fc.constant('attack'), target: player })),
  often(5, record({ type: of('heal', 'buff', 'revive', 'debuff'), target: player }, ['type'])),
  often(1, fc.jsonValue({ maxDepth: 1 })),
)
const order = fc.oneof(
  often(8, record({ kind: of('pause', 'resume', 'resume', 'resume') })),
  often(2, record({ kind: fc.constant('extend'), byMs: fc.constant(1000) })),
  often(1, record({ kind: fc.constant('kick'), player })),
  often(1, record({ kind: fc.constant('cancel') })),
)
const move = fc.oneof(
  often(40, record({ player, action })),
  often(2, record({ player, resend: action })),
  often(3, record({ player, stats })),
  often(1, record({ player, leave: fc.constant(true) })),
  often(1, record({ order })),
)
const script = record({
  entrants: fc.array(stats, { minLength: 3, maxLength: 5 }),
  steps: fc.array(record({ waitMs: of(0, 50, 400), moves: fc.array(move, { maxLength: 5 }) }), {
    minLength: 10,
    maxLength: 40,
    size: 'max',
  }),
})

/** Turns a script into a log that always ends, numbering each player's actions as a client would. */
function logOf({ entrants, steps }) {
  const seqs = Object.fromEntries(PLAYERS.map((id) => [id, 0]))
  const links = {}
  let count = 0
  const commandsOf = ({ player, stats, action, resend, leave, order }) => {
    if (order) return [['order', `o${++count}`, 0, { ...order, reason: 'test' }]]
    if (stats) links[player] = ++count
    const link = links[player]
    if (!link) return []
    if (stats) return [['join', player, link, { stats }]]
    if (leave) links[player] = 0
    if (leave) return [['leave', player, link]]
    if (resend !== undefined) return seqs[player] ? [['act', player, link, seqs[player], resend]] : []
    return [['act', player, link, ++seqs[player], action]]
  }
  let stamp = 0
  return [
    { waitMs: 0, moves: entrants.map((stats, seat) => ({ player: PLAYERS[seat], stats })) },
    ...steps,
    { waitMs: 0, moves: [{ order: { kind: 'resume' } }] },
    { waitMs: 1_000_000, moves: [] },
  ].map(({ waitMs, moves }, index) => {
    stamp += waitMs
    return segmentOf(['n', index + 1, stamp, moves.flatMap(commandsOf)])
  })
}

const sum = (numbers) => numbers.reduce((total, number) => total + BigInt(number), 0n)
const capped = (total) => (total > MAX ? MAX : Number(total))
const within = (value, most) => Number.isSafeInteger(value) && value >= 0 && value <= most

/** `hits` are the acknowledged attacks, each once. */
function checkRaid(view, hits) {
  expect(BigInt(view.maxHp - view.hp)).toBe(sum(hits.map((hit) => hit.damage)))
  expect(view.phase).toBe(view.phases.filter(({ hp }) => view.hp <= hp).length - 1)
  return [view]
}

function checkWar(view, hits, { field }) {
  for (const [side, { id, score }] of view.teams.entries()) {
    const own = hits.filter((hit) => teams[side].players.includes(hit.player))
    const enemy = view.teams[1 - side]
    expect(score).toBe(capped(sum(own.map((hit) => hit.damage))))
    expect(BigInt(enemy.maxHp - enemy.hp)).toBe(
      sum(own.filter((hit) => !hit.target).map((hit) => hit.damage)),
    )
    expect(field.standing[side]).toBe(
      view.players.filter((p) => p.team === id && p.joined && p.hp > 0).length,
    )
  }
  return view.teams
}

function checkEnding({ outcome, awards, end, state }, targets) {
  const fallen = targets.filter(({ hp }) => hp === 0)
  expect(fallen).toHaveLength(outcome.reason === 'killed' ? 1 : 0)
  if (outcome.reason === 'killed') {
    expect(outcome.winner).toBe(end.player)
    expect(state.lastHits.at(-1)).toMatchObject({ player: end.player, hpAfter: 0 })
  }
  const crowned = awards.flatMap(({ player, grants }) =>
    grants.filter(({ item }) => item === 'crown').map(() => player),
  )
  expect(crowned).toEqual(outcome.winner === null ? [] : [outcome.winner])
  const winner = awards.find(({ player }) => player === outcome.winner)
  if (winner) expect(outcome.winningTeam).toBe(winner.team)
  const contributions = awards.map((award) => award.contribution)
  expect(contributions).toEqual(contributions.toSorted((x, y) => y - x))
}

describe.each([
  ['a raid', raid, raidRequest, checkRaid],
  ['a guild war', guildWar, warRequest, checkWar],
])('%s', (_, rules, request, check) => {
  it('keeps its invariants under any commands', () => {
    const seen = new Set()
    const property = fc.property(request, script, (request, script) => {
      const fold = newFold(rules, request)
      const hits = new Map()
      let targets = []
      for (const text of logOf(script)) {
        const { replies, faults } = fold.apply(text)
        expect(faults).toEqual([])
        const commands = JSON.parse(text).batches[0][3]
        for (const { link, seq, answer } of replies.filter((reply) => reply.type === 'ack')) {
          const [, player, , , action] = commands.find((c) => c[0] === 'act' && c[2] === link && c[3] === seq)
          const { result } = JSON.parse(`{${answer}}`)
          const key = `${player} ${seq}`
          if (!result || hits.has(key)) continue
          hits.set(key, { player, target: action.target, damage: result.damage ?? 0 })
          seen.add(action.type)
        }
        const view = fold.shown.view()
        const { nowMs, world } = fold.state
        targets = check(view, [...hits.values()], world.game)
        expect(targets.every(({ hp, maxHp }) => within(hp, maxHp))).toBe(true)
        expect(world.timers.length).toBeLessThanOrEqual(PLAYERS.length + 2)
        for (const { id, hp, maxHp, contribution, returnsAtMs } of view.players) {
          const dealt = capped(
            sum([...hits.values()].filter((hit) => hit.player === id).map((hit) => hit.damage)),
          )
          expect(within(hp, maxHp) && within(contribution, MAX) && contribution >= dealt).toBe(true)
          expect(hp === 0 ? returnsAtMs >= nowMs : returnsAtMs === 0).toBe(true)
        }
        if (fold.ended) break
      }
      checkEnding(fold.verdict(), targets)
      seen.add(fold.verdict().outcome.reason)
    })
    fc.assert(property, SETTINGS)
    expect([...seen]).toEqual(
      expect.arrayContaining(['killed', 'timeout', 'cancelled', 'attack', 'heal', 'buff', 'revive']),
    )
  })

  it('comes to the same from a checkpoint and its tail as from the whole log', () => {
    const property = fc.property(request, script, fc.nat(), (request, script, place) => {
      const log = logOf(script)
      const cut = place % log.length
      const whole = newFold(rules, request)
      for (const text of log.slice(0, cut)) whole.apply(text)
      const loaded = new Fold(rules, JSON.parse(JSON.stringify(whole.definition)), whole.save())
      for (const text of log.slice(cut)) expect(loaded.apply(text)).toEqual(whole.apply(text))
      expect(loaded.save()).toBe(whole.save())
      expect(loaded.verdict()).toEqual(whole.verdict())
    })
    fc.assert(property, SETTINGS)
  })
})
