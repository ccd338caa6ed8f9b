import exec from 'k6/execution'
import { createBattle } from './api.js'
import { judgeAudience, judgeBattle } from './judge.js'
import { reportFault, thresholdsOf } from './metrics.js'
import { Player } from './player.js'
import { readPlan } from './settings.js'
import { Spectator } from './spectator.js'
import { sleepUntil } from './time.js'

const SPECTATORS_PER_VU = 250
/** Sockets stay open this long after the last reward, so that a second `ended` or `granted` would be heard. */
const LINGER_MS = 2000

/** Battles that are created one by one, and have no checks or thresholds of their own. */
const SEPARATE = {
  create: (run, plan, battleOf) =>
    Array.from({ length: plan.BATTLES }, (_, index) => {
      const id = `${run}-${index}`
      createBattle(battleOf(id, plan))
      return { id }
    }),
}

/**
 * One virtual user plays a whole battle, so it can hold every player's account against the others', on one
 * clock. Spectators have virtual users of their own, so that reading their sockets delays no player.
 */
export function defineScenario(battleOf, own, { create, judge, thresholds } = SEPARATE) {
  const plan = readPlan(own)
  const joinMs = plan.JOIN_SECONDS * 1000
  const playMs = plan.PLAY_SECONDS * 1000
  const groupsPerBattle = Math.ceil(plan.SPECTATORS / SPECTATORS_PER_VU)
  const maxDuration = `${Math.ceil(plan.JOIN_SECONDS + plan.PLAY_SECONDS + plan.GRACE_SECONDS) + 120}s`
  const oneEach = (name, vus) => ({
    executor: 'per-vu-iterations',
    exec: name,
    vus,
    iterations: 1,
    maxDuration,
  })

  const options = {
    scenarios: {
      players: oneEach('play', plan.BATTLES),
      ...(groupsPerBattle > 0 && { spectators: oneEach('watch', plan.BATTLES * groupsPerBattle) }),
    },
    thresholds: { ...thresholdsOf(plan), ...thresholds },
    summaryTrendStats: ['med', 'p(95)', 'p(99)', 'max', 'count'],
    setupTimeout: '240s',
  }

  function setup() {
    const run = `k6-${Date.now().toString(36)}${Math.random().toString(36).slice(2, 6)}`
    const battles = create(run, plan, battleOf)
    const opensAt = Date.now() + 1000
    return { run, battles, opensAt, killAt: opensAt + joinMs + playMs }
  }

  async function fight(player, { opensAt, killAt }) {
    await sleepUntil(opensAt + Math.random() * joinMs)
    await player.connect()
    if (player.idle) return
    // Only a war's finishers have stats. They strike once, in every war at the same instant.
    const [firstAt, periodMs] = player.ticket.stats
      ? [killAt, Number.POSITIVE_INFINITY]
      : [Date.now(), 1000 / plan.RATE]
    for (let dueAt = firstAt; Number.isFinite(dueAt); dueAt += periodMs) {
      await sleepUntil(dueAt)
      if (player.over) return
      player.attack(dueAt)
    }
  }

  async function seeOut(id, clients, killAt) {
    const giveUpAt = killAt + plan.GRACE_SECONDS * 1000
    const waiting = () => clients.filter((client) => !client.settled).length
    while (waiting() > 0 && Date.now() < giveUpAt) await sleepUntil(Date.now() + 100)
    if (waiting() > 0) reportFault(id, `${waiting()} clients still wait for an ack, the outcome or a reward`)
    await sleepUntil(Date.now() + LINGER_MS)
    for (const client of clients) client.leave()
  }

  async function play(times) {
    const { id, guilds } = times.battles[exec.scenario.iterationInTest]
    const players = battleOf(id, plan, guilds).tickets.map((ticket) => new Player(ticket))
    for (const player of players) fight(player, times)
    for (let storm = 1; storm <= plan.STORMS; storm++) {
      await sleepUntil(times.opensAt + joinMs + (playMs * storm) / (plan.STORMS + 1))
      for (const player of players) player.dropAndReturn()
    }
    await seeOut(id, players, times.killAt)
    judge?.({ run: times.run, id, guilds, players, plan })
    judgeBattle(id, players)
  }

  async function watch({ battles, opensAt, killAt }) {
    const { iterationInTest } = exec.scenario
    const { id } = battles[Math.floor(iterationInTest / groupsPerBattle)]
    const first = (iterationInTest % groupsPerBattle) * SPECTATORS_PER_VU
    const length = Math.min(SPECTATORS_PER_VU, plan.SPECTATORS - first)
    const spectators = Array.from({ length }, (_, seat) => new Spectator(`${id}-s${first + seat}`, id))
    for (const spectator of spectators)
      sleepUntil(opensAt + Math.random() * joinMs).then(() => spectator.connect())
    await seeOut(id, spectators, killAt)
    judgeAudience(id, spectators, killAt)
  }

  return { options, setup, play, watch }
}
