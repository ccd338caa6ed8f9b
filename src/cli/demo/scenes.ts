import { raidConfigSchema } from '../../rules/raid/config.js'
import { BOTS, type Bot } from './cast.js'
import type { SampleRaid } from './sample.js'

const LOBBY_MS = 3000
const RAID_GUESTS = 10
const GUEST_SKILLS = { elixir: { cooldownMs: 10_000 } }
/** A guest seldom beats a hundred bots to the last hit. */
const GUEST_REWARDS = { participation: [{ item: 'coin', amount: 10 }] }

/** `guests` makes room for people who join from the page. */
export function raidRequest({ request, catalog }: SampleRaid, guests: boolean): object {
  if (!guests) return { ...(catalog ? { catalog } : request), event: 'demo' }
  const { skills, rewards, ...rest } = raidConfigSchema.parse(request.config)
  const config = {
    ...rest,
    maxPlayers: BOTS.length + RAID_GUESTS,
    skills: { ...GUEST_SKILLS, ...skills },
    rewards: { ...GUEST_REWARDS, ...rewards },
  }
  return { ...request, config, event: 'demo' }
}

/** A guild has 50 seats, so one bot of each gives up its own. */
export function warBots(guests: boolean): readonly Bot[] {
  return guests ? BOTS.slice(0, -2) : BOTS
}

export function warRequest(guests: boolean): object {
  const players = [...warBots(guests).map((bot) => bot.id), ...(guests ? ['guest-1', 'guest-2'] : [])]
  return {
    rules: 'guild-war',
    event: 'demo',
    startsAt: new Date(Date.now() + LOBBY_MS).toISOString(),
    teams: ['Crimson', 'Azure'].map((id, side) => ({
      id,
      players: players.filter((_, index) => index % 2 === side),
    })),
    config: {
      name: 'Crimson against Azure',
      hp: 48_000,
      durationMs: 60_000,
      knockOutMs: 5000,
      skills: guests ? GUEST_SKILLS : {},
      rewards: { winner: [{ item: 'crown', amount: 1 }], ...(guests && GUEST_REWARDS) },
    },
  }
}
