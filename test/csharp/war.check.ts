import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { freePort } from '../../src/cli/stack/free-port.js'
import { BattlePlayer } from '../../src/client/index.js'
import { until } from '../fleet/fight.js'
import { ATTACK, GEM, startFleet } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'
import { startProxy } from '../support/proxy.js'
import { TRANSPORTS } from '../support/transports.js'
import { isAnswered, startCsharp } from './support.js'

const HP = 5_000_000_000
const REST_MS = 400
const TEAMS = ['csharp', 'typescript'].map((id) => ({
  id,
  players: Array.from({ length: 50 }, (_, seat) => `${id}-${seat}`),
}))
/** Holds back until the end, and then breaks the crystal with one blow. */
const BREAKER = 'csharp-0'

/** A TypeScript player that is driven as a C# one is. */
function openTypescript({ urls, tickets, ...options }) {
  const client = new BattlePlayer({ url: urls, ticket: () => tickets[0], ...options })
  onTestFinished(() => client.close())
  const heard = { answers: [], granted: [], statuses: [] }
  client.on('granted', (grant) => heard.granted.push(grant))
  client.on('status', (status) => heard.statuses.push(status))
  return {
    async act(action) {
      const index = heard.answers.push(null) - 1
      client
        .act(action)
        .catch(({ code }) => ({ failed: code }))
        .then((answer) => heard.answers.splice(index, 1, answer))
    },
    report: async () => ({ status: client.status, state: client.state, outcome: client.outcome, ...heard }),
  }
}

test('50 C# and 50 TypeScript players agree with the server through a kill, a rolling restart and cut links', async () => {
  const fleet = await startFleet({ nodes: 0 })
  const csharp = startCsharp()
  const places = []
  for (const index of [0, 1, 2]) {
    const settings = {
      ...fleet.settings,
      port: await freePort(),
      drainMs: 500,
      transport: TRANSPORTS[index % TRANSPORTS.length],
    }
    const node = await spawnNode(settings)
    places.push({ settings, node, proxy: await startProxy(node.url) })
  }
  onTestFinished(async () => {
    await Promise.all([
      csharp.stop(),
      fleet.stop(),
      ...places.flatMap(({ node, proxy }) => [node.kill(), proxy.stop()]),
    ])
  })
  const config = { hp: HP, cooldownMs: 0, rewards: { participation: [GEM] } }
  const battle = await fleet.create({ rules: 'guild-war', teams: TEAMS, config }, { node: places[0].node })

  const players = []
  for (const [seat, id] of TEAMS.flatMap((team) => team.players).entries()) {
    const options = {
      urls: places.map((_, step) => places[(seat + step) % places.length].proxy.url),
      battle,
      encoding: seat % 5 === 4 ? 'json' : 'compact',
      tickets: [await fleet.ticket(id, { stats: { attack: id === BREAKER ? 100 * HP : 100 + seat } })],
    }
    players.push({ id, ...(await (seat < 50 ? csharp.open(options) : openTypescript(options))) })
  }
  const reports = () => Promise.all(players.map((player) => player.report()))
  const everyone = (what, passes) =>
    until(what, () =>
      sleep(500)
        .then(reports)
        .then((all) => all.every(passes)),
    )
  const everyoneHitsAgain = async () => {
    const sent = (await reports()).map(({ answers }) => answers.length)
    await everyone(
      'more hits',
      ({ status, answers }, seat) => status === 'live' && (seat === 0 || answers[sent[seat]]),
    )
  }

  let fighting = true
  onTestFinished(() => {
    fighting = false
  })
  const fights = players.slice(1).map(async (player) => {
    while (fighting) await player.act(ATTACK).then(() => sleep(2 * REST_MS * Math.random()))
  })
  await everyoneHitsAgain()

  await places[0].node.kill()
  await everyoneHitsAgain()
  places[0].node = await spawnNode(places[0].settings)

  for (const place of places) {
    expect(await place.node.drain()).toBe(0)
    place.node = await spawnNode(place.settings)
  }
  await everyoneHitsAgain()

  for (let cuts = 0; cuts < 2; cuts++) {
    for (const { proxy } of places) proxy.cut()
    await everyoneHitsAgain()
  }

  await players[0].act(ATTACK)
  await everyone('the ending', ({ outcome }) => outcome)
  fighting = false
  await Promise.all(fights)
  await everyone('every answer and grant', (report) => isAnswered(report) && report.granted.length > 0)

  const { state } = (await fleet.join(battle, BREAKER, { node: places[1].node })).joined
  const all = await reports()
  const dealt = all.map(({ answers }) => answers.reduce((sum, { result }) => sum + (result?.damage ?? 0), 0))
  const sum = (numbers) => numbers.reduce((a, b) => a + b)
  expect([sum(dealt.slice(50)), sum(dealt.slice(0, 50))]).toEqual(state.teams.map(({ hp }) => HP - hp))
  expect(dealt).toEqual(state.players.map(({ contribution }) => contribution))
  for (const report of all) {
    expect(report.state).toEqual(state)
    expect(report.outcome).toEqual({ reason: 'killed', winner: BREAKER, winningTeam: 'csharp' })
    expect(report.granted).toEqual([{ id: battle, items: [GEM] }])
    expect(report.answers.map(({ seq }) => seq)).toEqual(report.answers.map((_, index) => index + 1))
    expect(report.statuses.filter((status) => status === 'reconnecting').length).toBeGreaterThanOrEqual(3)
  }
  expect(await csharp.typed('GuildWarView', state)).toEqual(state)
  expect(await fleet.breaches()).toEqual([])
})
