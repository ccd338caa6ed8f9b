import { setTimeout as sleep } from 'node:timers/promises'
import type { Backend } from './backend.js'
import type { SeasonRecord } from './checker/season.js'
import { diceFor } from './dice.js'
import { createFighter } from './fight.js'
import type { Rig } from './rig.js'
import { holdFirst, killAndRestart, takeIfFree } from './steps.js'

const EVENT = 'season'
const PATH = `/v1/events/${EVENT}`
/** An odd number, for a bye. The last has no members. */
const GUILDS = Array.from({ length: 7 }, (_, index) => `season-guild-${index}`)
const MEMBERS = 4
const HOPPERS = ['season-hopper-0', 'season-hopper-1']
const ROUNDS = 3
const [LEAD_MS, ROUND_MS, WAR_MS] = [3000, 8000, 4000]
/** The season is closed by a change, once it has been played, so that a slow machine still has ranks to pay. */
const FAR_OFF_MS = 3_600_000
const NO_DICE = { variance: 0, critChance: 0, cooldownMs: 0 }
const REWARDS = {
  players: [
    { minRank: 1, maxRank: 1, item: 'crown', amount: 1 },
    { minRank: 2, maxRank: 12, item: 'gem', amount: 50 },
  ],
  guilds: [
    { minRank: 1, maxRank: 1, item: 'banner', amount: 3 },
    { minRank: 2, maxRank: 4, item: 'banner', amount: 1 },
  ],
}
/** What a node sends to MySQL in the middle of each. One of each list is picked for a run. */
const SIGNS = {
  pairing: [/insert into `lasthit_league_matches`/, /insert into `lasthit_battles`.*?'league-/],
  freezing: [/insert into `lasthit_event_scores`/, /insert into `lasthit_event_members`/],
  paying: [/insert into `lasthit_ledger`.*?'rank'/, /insert into `lasthit_ledger`.*?'guild_rank'/],
}
const WAIT_FOR_FAULT_MS = 2000

/** A league with rank rewards, played beside the other battles by players of its own. */
export function createSeason(
  rig: Rig,
  call: Backend,
  seed: number,
  signal: AbortSignal,
  say: (line: string) => void,
) {
  const dice = diceFor(seed, 'season')
  const fight = createFighter(rig, signal)
  const members = Object.fromEntries(
    GUILDS.map((guild, index) => [
      guild,
      Array.from({ length: index === GUILDS.length - 1 ? 0 : MEMBERS }, (_, at) => `season-${index}-${at}`),
    ]),
  )
  const [cheater, latecomer, ...others] = Object.values(members).flat()
  const record: SeasonRecord = {
    ...{ event: EVENT, rewards: REWARDS, members, closesAt: 0, hoppers: {}, unsure: [], disqualified: [] },
    ...{ kills: [], rounds: [], table: [], players: [] },
  }
  const get = async (path: string) => (await call('GET', `${PATH}${path}`)).body
  async function poll(path: string, isDone) {
    for (;;) {
      const body = await get(path)
      if (isDone(body)) return body
      await sleep(250)
    }
  }

  /** Kills the first node that gets to the step, with its request in flight. */
  async function killDuring(during: keyof typeof SIGNS, over: AbortSignal) {
    const [sign, delivered] = [dice.pick(SIGNS[during]), dice.chance(0.5)]
    const caught = await holdFirst(rig.nodes, ['mysql', sign], over)
    if (!caught) return
    const { node } = caught
    const kill = { during, from: Date.now(), until: Number.POSITIVE_INFINITY }
    // A node that another fault has is still killed, once that fault has had a moment to let go.
    while (node.taken && Date.now() - kill.from < WAIT_FOR_FAULT_MS) await sleep(20)
    const wasFree = takeIfFree(node)
    record.kills.push(kill)
    say(`season: kill during ${during} (${node.name})`)
    await killAndRestart(caught, delivered, signal)
    if (wasFree) node.taken = false
    kill.until = Date.now()
  }

  /** Keeps changing guilds while rounds are paired. */
  async function hop(player: string, untilMs: number) {
    const own = diceFor(seed, player)
    while (Date.now() < untilMs) {
      const seat = `/v1/guilds/${own.pick(GUILDS.slice(0, -1))}/members/${player}`
      await call('PUT', seat)
      await sleep(own.between(0, 400))
      await call('DELETE', seat)
    }
  }

  async function guildOf(player: string): Promise<string | null> {
    return (await call('GET', `/v1/players/${player}/guild`)).body.guild ?? null
  }

  async function raid(id: string, hp: number) {
    await call('PUT', `/v1/battles/${id}`, {
      rules: 'raid',
      event: EVENT,
      config: { ...NO_DICE, hp, durationMs: 600_000 },
    })
  }

  async function playRounds() {
    const fights = []
    for (let number = 1; number <= ROUNDS; number++) {
      const { wars } = await poll(`/rounds/${number}`, (body) => body.round)
      for (const { battle, guilds } of wars)
        for (const player of guilds.flatMap((guild) => members[guild]))
          fights.push(fight(battle, player, dice.between(50, 150)))
    }
    await Promise.all(fights)
  }

  /** A cheater tops the board and is disqualified. */
  async function playRaids() {
    await Promise.all([raid('season-early', 100_000), raid('season-late', 200_000)])
    await Promise.all(others.map((player) => fight('season-early', player, dice.between(10, 90), 1)))
    await fight('season-early', cheater, 100_000, 1)
    await call('POST', `${PATH}/disqualify`, { player: cheater, reason: 'one hit of 100,000' })
  }

  /** Brings the close forward. A raid that would top the board ends after it. */
  async function close(definition: object) {
    for (let leadMs = WAR_MS, moved = false; !moved; leadMs += WAR_MS) {
      record.closesAt = Date.now() + leadMs
      const closesAt = new Date(record.closesAt).toISOString()
      const { status, body } = await call('PUT', PATH, { ...definition, closesAt, revision: 1 })
      moved = status === 200
      if (!moved && !/is in the past/.test(body.error.message))
        throw new Error(`The close was refused: ${JSON.stringify(body)}`)
    }
    await poll('', ({ status }) => status !== 'open')
    await fight('season-late', latecomer, 200_000, 1)
    await poll('', ({ status }) => status === 'closed')
  }

  async function playSeason() {
    for (const guild of GUILDS) await call('PUT', `/v1/guilds/${guild}`, {})
    const seats = GUILDS.flatMap((guild) =>
      members[guild].map((player) => `/v1/guilds/${guild}/members/${player}`),
    )
    await Promise.all(seats.map((seat) => call('PUT', seat)))
    const firstStart = Date.now() + LEAD_MS + 1000
    const startOf = (round: number) => new Date(firstStart + round * ROUND_MS).toISOString()
    const config = { ...NO_DICE, hp: 1000, shieldPercent: 0, durationMs: WAR_MS }
    const rounds = Array.from({ length: ROUNDS }, (_, round) => startOf(round))
    const league = { guilds: GUILDS, rounds, rosterLeadMs: LEAD_MS, battle: { rules: 'guild-war', config } }
    const definition = { closesAt: new Date(firstStart + FAR_OFF_MS).toISOString(), rewards: REWARDS, league }
    const defined = await call('PUT', PATH, definition)
    if (defined.status > 201) throw new Error(`The season was refused: ${JSON.stringify(defined.body)}`)
    await Promise.all([
      playRounds(),
      playRaids(),
      ...HOPPERS.map((player) => hop(player, Date.parse(rounds.at(-1)))),
    ])
    // A frozen node can carry out a join after its retry and the leave, and the player is then a member.
    for (const player of HOPPERS) record.hoppers[player] = await guildOf(player)
    await close(definition)
    for (const player of HOPPERS)
      if ((await guildOf(player)) !== record.hoppers[player]) record.unsure.push(player)
    for (let number = 1; number <= ROUNDS; number++) record.rounds.push(await get(`/rounds/${number}`))
    record.disqualified = (await get('/disqualifications')).disqualifications.map(({ id }) => id)
    record.table = (await get('/table')).table
    record.players = (await get('/rankings/players')).ranks
  }

  async function play() {
    const over = new AbortController()
    const kills = Object.keys(SIGNS).map((during: keyof typeof SIGNS) => killDuring(during, over.signal))
    const played = playSeason().finally(() => over.abort())
    await Promise.all([played, ...kills])
  }
  return { record, play }
}

export function describeSeason(record?: SeasonRecord) {
  if (!record) return 'No season'
  const { rounds, players, kills } = record
  const played = rounds.filter(({ status }) => status !== 'skipped').length
  const during = kills.map((kill) => kill.during).join(', ') || 'nothing'
  return `A season of ${rounds.length} rounds (${played} played) and ${players.length} ranked players, with kills during ${during}`
}
