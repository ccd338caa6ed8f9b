import { BOTS } from './cast.js'

const LOBBY_MS = 3000

export function raidRequest(): object {
  return {
    rules: 'raid',
    event: 'demo',
    config: {
      name: 'Fafnir',
      hp: 450_000,
      durationMs: 120_000,
      cooldownMs: 300,
      knockOutMs: 4000,
      skills: { heal: {}, buff: {}, debuff: {}, revive: {} },
      counter: { damage: 600, targets: 10, afterMs: 1000 },
      phases: [
        { name: 'Enraged', hpPercent: 70, blast: 200 },
        { name: 'Inferno', hpPercent: 40, blast: 300, counterPercent: 150 },
        { name: 'Last stand', hpPercent: 15, blast: 300, guardPercent: 25, counterPercent: 200 },
      ],
      rewards: { winner: [{ item: 'gem', amount: 100 }] },
    },
  }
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
