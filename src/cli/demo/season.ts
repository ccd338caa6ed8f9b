import { setTimeout as sleep } from 'node:timers/promises'
import type { RoundView } from '../../features/events/league/describe-round.js'
import type { Standing } from '../../features/events/league/table.js'
import { chooseWarAction } from '../bots/strategies.js'
import { BOTS, type Bot } from './cast.js'
import { call, playBattle, type Venue } from './fight.js'

const MEMBERS = 3
const GUILDS = new Map(
  ['Ravens', 'Otters', 'Wolves', 'Herons', 'Foxes'].map((name, index) => [
    name,
    BOTS.slice(index * MEMBERS, (index + 1) * MEMBERS),
  ]),
)
const ROUNDS = 3
const LEAD_MS = 2500
const ROUND_MS = 7000
const POLL_MS = 250

/** Defines a short season once. From there the server pairs, closes and pays, and the bots only turn up. */
export async function playSeason(venue: Venue, id: string, say: (line: string) => void): Promise<void> {
  for (const [guild, bots] of GUILDS) {
    await call(venue, 'PUT', `/v1/guilds/${guild}`, { name: guild })
    for (const bot of bots) await call(venue, 'PUT', `/v1/guilds/${guild}/members/${bot.id}`)
  }
  const path = `/v1/events/${id}`
  await call(venue, 'PUT', path, definitionFrom(Date.now() + LEAD_MS))
  for (let number = 1; number <= ROUNDS; number++) {
    const { wars, byes } = await poll<RoundView>(venue, `${path}/rounds/${number}`, () => true)
    const pairings = [
      ...wars.map(({ guilds }) => guilds.join(' v ')),
      ...byes.map((guild) => `${guild} rest`),
    ]
    say(`  ${id}, round ${number}: ${pairings.join(', ') || 'skipped'}`)
    const botsOf = (guilds: string[]): Bot[] => guilds.flatMap((guild) => GUILDS.get(guild) ?? [])
    await Promise.all(
      wars.map(({ battle, guilds }) => playBattle(venue, battle, botsOf(guilds), chooseWarAction)),
    )
  }
  await poll<{ status: string }>(venue, path, ({ status }) => status === 'closed')
  const { table } = await poll<{ table: Standing[] }>(venue, `${path}/table`, () => true)
  say(
    `  ${id} is closed and paid. Points: ${table.map(({ guild, points }) => `${guild} ${points}`).join(', ')}`,
  )
}

function definitionFrom(firstStart: number): object {
  const startOf = (round: number): string => new Date(firstStart + round * ROUND_MS).toISOString()
  return {
    closesAt: startOf(ROUNDS),
    rewards: {
      players: [{ maxRank: 3, item: 'medal', amount: 1 }],
      guilds: [{ maxRank: 1, item: 'banner', amount: 1 }],
    },
    league: {
      guilds: [...GUILDS.keys()],
      rounds: Array.from({ length: ROUNDS }, (_, round) => startOf(round)),
      rosterLeadMs: LEAD_MS,
      battle: {
        rules: 'guild-war',
        config: { name: 'League war', hp: 1500, durationMs: 4000, shieldPercent: 0 },
      },
    },
  }
}

async function poll<T>(venue: Venue, path: string, isDone: (body: T) => boolean): Promise<T> {
  for (;;) {
    const body = await call<T>(venue, 'GET', path)
    if (body && isDone(body)) return body
    await sleep(POLL_MS, undefined, { signal: venue.signal })
  }
}
