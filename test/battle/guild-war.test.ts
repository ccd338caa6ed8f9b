import pLimit from 'p-limit'
import { afterAll, beforeAll, expect, it, vi } from 'vitest'
import { type Fleet, startFleet } from '../support/fleet.js'

const SIDES = ['red', 'blue']
const teams = SIDES.map((id) => ({ id, players: Array.from({ length: 50 }, (_, n) => `${id}-${n}`) }))
const MEMBERS = teams.flatMap(({ players }) => players)
const LATECOMERS = ['red-49', 'blue-49']
const CRYSTAL = { type: 'attack' }
const TIERS = { winner: 1, victory: 500, defeat: 100, draw: 250, participation: 5 }
const rewards = Object.fromEntries(Object.entries(TIERS).map(([item, amount]) => [item, [{ item, amount }]]))

const sideOf = (member) => member.split('-')[0]
const rivalOf = (member) => MEMBERS[(MEMBERS.indexOf(member) + 50) % 100]

let fleet: Fleet
/** Enough for a war's joins and actions. These wars run on the real clock, so it follows the machine's pace. */
let spanMs: number
/** One war is played at a time, while the others wait for their time limits. */
const inTurn = pLimit(1)

beforeAll(async () => {
  fleet = await startFleet({ nodes: 3 })
  const began = performance.now()
  const rehearsal = await createWar({ hp: 1_000_000, durationMs: 600_000 }, 0)
  await rehearsal.connect(MEMBERS)
  await rehearsal.everyone(() => CRYSTAL)
  spanMs = Math.max(4000, Math.round(4 * (performance.now() - began)))
  await rehearsal.disconnect(MEMBERS)
})
afterAll(() => fleet.stop())

async function createWar(config, lobbyMs) {
  const flat = { variance: 0, critChance: 0, cooldownMs: 0, combo: { max: 0 } }
  const startsAt = new Date(Date.now() + lobbyMs).toISOString()
  const id = await fleet.create({
    rules: 'guild-war',
    teams,
    startsAt,
    config: { ...flat, rewards, ...config },
  })
  const sockets = new Map()
  const seqs = new Map()
  const war = {
    id,
    sockets,
    connect: (members, shift = 0) =>
      Promise.all(
        members.map(async (member) => {
          const socket = await fleet.join(id, member, { node: (MEMBERS.indexOf(member) + shift) % 3 })
          expect(socket.joined.lastSeq).toBe(seqs.get(member) ?? 0)
          sockets.set(member, socket)
        }),
      ),
    disconnect: (members) =>
      Promise.all(
        members.map((member) => {
          sockets.get(member).close()
          return sockets.get(member).closed
        }),
      ),
    act(member, action) {
      seqs.set(member, (seqs.get(member) ?? 0) + 1)
      return sockets.get(member).act(seqs.get(member), action)
    },
    everyone: (actionOf) => Promise.all(MEMBERS.map((member) => war.act(member, actionOf(member)))),
  }
  return war
}

async function waitInLobby(war) {
  await war.connect(['red-0'])
  expect(war.sockets.get('red-0').joined.clock.timeMs).toBeLessThan(0)
  expect((await war.act('red-0', CRYSTAL)).error.code).toBe('not_started')
  expect((await fleet.battle(war.id, 1)).status).toBe('scheduled')
  const stranger = await fleet.knock(war.id, 'stranger', { node: 2 })
  expect(await stranger.refusal()).toEqual({ code: 'not_on_roster', closeCode: 4403 })
  await war.connect(MEMBERS.slice(1).filter((member) => !LATECOMERS.includes(member)))
  await vi.waitUntil(async () => (await fleet.battle(war.id)).status === 'active', { timeout: 100_000 })
}

/** The opening of a war, after which the guilds are level at 5,000 points and all 100 are connected. */
async function playOpening(config, lobbyMs = 0) {
  const war = await createWar(config, lobbyMs)
  if (lobbyMs > 0) await waitInLobby(war)
  await war.connect(MEMBERS.filter((member) => !war.sockets.has(member)))
  const blows = await war.everyone((member) => ({ type: 'attack', target: rivalOf(member) }))
  expect(blows.map(({ result }) => result?.damage)).toEqual(MEMBERS.map(() => 100))

  const commuters = MEMBERS.filter((_, index) => index % 10 === 3)
  await war.disconnect(commuters)
  await war.connect(commuters, 1)
  const cures = await war.everyone((member) => ({ type: 'heal', target: member }))
  expect(cures.map(({ result }) => result?.restored)).toEqual(MEMBERS.map(() => 100))
  return war
}

/** Every socket and node names this outcome, and each member has their tiers once, on their own shard. */
async function expectEnding({ id, sockets }, outcome) {
  const tiersOf = (member) => [
    ...(member === outcome.winner ? ['winner'] : []),
    outcome.winningTeam === null ? 'draw' : outcome.winningTeam === sideOf(member) ? 'victory' : 'defeat',
    'participation',
  ]
  for (const [member, socket] of sockets) {
    expect((await socket.next('granted')).items).toEqual(
      tiersOf(member).map((item) => ({ item, amount: TIERS[item] })),
    )
    expect(socket.all('ended')).toMatchObject([{ outcome }])
  }
  for (const node of [0, 1, 2])
    expect(await fleet.battle(id, node)).toMatchObject({ status: 'ended', outcome })

  const rows = await fleet.ledgerOf(id)
  const owed = MEMBERS.flatMap((member) =>
    tiersOf(member).map((tier) => `${fleet.shardOf(member)} ${member} ${tier} ${TIERS[tier]}`),
  )
  expect(
    rows.map(({ shard, player, item, amount }) => `${shard} ${player} ${item} ${amount}`).sort(),
  ).toEqual(owed.sort())
  expect(new Set(rows.map(({ shard }) => shard)).size).toBe(2)
  expect(await fleet.breaches()).toEqual([])
  for (const socket of sockets.values()) socket.close()
}

it.concurrent("ends a 50v50 on score at the time limit, and crowns the winners' top contributor", async () => {
  const war = await inTurn(playOpening, { hp: 100_000, durationMs: spanMs })
  // Red's crystal is untouched and blue's is not, but score counts first.
  await Promise.all([war.act('red-1', CRYSTAL), war.act('blue-13', { type: 'attack', target: 'red-2' })])
  await expectEnding(war, { reason: 'timeout', winner: 'blue-13', winningTeam: 'blue' })
  expect((await fleet.battle(war.id)).state.teams).toMatchObject([
    { score: 5025, hp: 100_000 },
    { score: 5100, hp: 99_975 },
  ])
})

it.concurrent('ends a level 50v50 in a draw, with no winner', async () => {
  const war = await inTurn(playOpening, { hp: 100_000, durationMs: spanMs })
  await war.everyone(() => CRYSTAL)
  await expectEnding(war, { reason: 'timeout', winner: null, winningTeam: null })
  expect((await fleet.battle(war.id)).state.teams).toMatchObject(
    SIDES.map(() => ({ score: 6250, hp: 98_750 })),
  )
})

it.concurrent('ends a 50v50 once when both guilds strike for the crystal together', async () => {
  // Behind a full shield a blow deals 25, so 40 of either guild's 50 would do.
  const war = await inTurn(playOpening, { hp: 1000, durationMs: 600_000 }, Math.round(spanMs / 2))
  const acks = await war.everyone(() => CRYSTAL)
  const dealtBy = (side) =>
    acks.reduce(
      (sum, { result }, index) => sum + (sideOf(MEMBERS[index]) === side ? (result?.damage ?? 0) : 0),
      0,
    )
  const breakers = SIDES.filter((side) => dealtBy(side) === 1000)
  expect(breakers).toHaveLength(1)
  expect(new Set(acks.flatMap(({ error }) => error?.code ?? []))).toEqual(new Set(['battle_over']))

  const { state } = await fleet.battle(war.id)
  expect(state.teams.map(({ hp }) => hp)).toEqual([1000 - dealtBy('blue'), 1000 - dealtBy('red')])
  const last = state.lastHits.at(-1)
  expect([last.hpAfter, sideOf(last.player), acks[MEMBERS.indexOf(last.player)].result.damage]).toEqual([
    0,
    breakers[0],
    25,
  ])
  await expectEnding(war, { reason: 'killed', winner: last.player, winningTeam: breakers[0] })
})
