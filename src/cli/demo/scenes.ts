import { BOTS } from './cast.js'

const LOBBY_MS = 3000

export function raidRequest(boss: object): object {
  return { ...boss, event: 'demo' }
}

export function warRequest(): object {
  return {
    rules: 'guild-war',
    event: 'demo',
    startsAt: new Date(Date.now() + LOBBY_MS).toISOString(),
    teams: ['Crimson', 'Azure'].map((id, side) => ({
      id,
      players: BOTS.filter((_, index) => index % 2 === side).map((bot) => bot.id),
    })),
    config: {
      name: 'Crimson against Azure',
      hp: 48_000,
      durationMs: 60_000,
      knockOutMs: 5000,
      rewards: { winner: [{ item: 'crown', amount: 1 }] },
    },
  }
}
