import type { Plan } from './checker/record.js'
import { diceFor } from './dice.js'
import { NODES } from './rig.js'

/** Few enough that battles which end together pay the same players. */
export const PLAYERS = Array.from({ length: 400 }, (_, index) => `p${index}`)
export const EVENT = 'chaos'

/** Damage is exactly the ticket's attack, so that the checker can follow a log by adding up. */
const FLAT = { variance: 0, critChance: 0, cooldownMs: 0 }
const LONG_MS = 15_000
const SHORT_MS = 3000

/** The nth battle of a run: what is asked of the server, and how its players behave. */
export function castBattle(seed: number, index: number) {
  const dice = diceFor(seed, `battle ${index}`)
  const isWar = index % 20 === 3
  const players = dice.shuffle(PLAYERS).slice(0, isWar ? 100 : dice.between(4, 14))
  const attacks = Object.fromEntries(players.map((player) => [player, dice.between(50, 150)]))
  const timesOut = dice.chance(0.15)
  const hp = timesOut ? 1e9 : (isWar ? 50 * dice.between(4, 6) : players.length * dice.between(6, 14)) * 100
  const tier = (item: string) => [{ item, amount: dice.between(1, 500) }]
  const shared = { ...FLAT, hp, durationMs: timesOut ? SHORT_MS : LONG_MS }
  const rewards = { winner: tier('gem'), participation: tier('coin') }
  const request: Plan['request'] = isWar
    ? {
        rules: 'guild-war',
        event: EVENT,
        teams: [
          { id: `red-${index % 3}`, players: players.slice(0, 50) },
          { id: `blue-${index % 3}`, players: players.slice(50) },
        ],
        config: {
          ...shared,
          ...{ shieldPercent: 0, combo: { max: 0 } },
          rewards: { ...rewards, victory: tier('coin'), defeat: tier('scrap'), draw: tier('scrap') },
        },
      }
    : {
        rules: 'raid',
        event: EVENT,
        config: { ...shared, rewards: { ...rewards, consolation: tier('scrap') } },
      }
  return {
    plan: { id: `${isWar ? 'war' : 'raid'}-${index}`, request, attacks } satisfies Plan,
    actEveryMs: isWar ? 600 : 200,
    watched: dice.chance(0.25),
    /** As behind a load balancer that routes by battle: if this node dies, no other has the battle loaded. */
    homeNode: dice.chance(0.3) ? dice.between(0, NODES - 1) : undefined,
    /** Everyone leaves, so it has to end with nobody connected. */
    desertAfterMs: timesOut && dice.chance(0.5) ? 1000 : undefined,
  }
}
