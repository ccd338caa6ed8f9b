import type { Action, Order, Plan } from './checker/record.js'
import { withCosts } from './costs.js'
import { type Dice, diceFor } from './dice.js'
import { NODES } from './rig.js'

/** Few enough that battles which end together pay the same players. */
export const PLAYERS = Array.from({ length: 400 }, (_, index) => `p${index}`)
export const EVENT = 'chaos'

/** The mode of studio-config.js, which is the only one that faults can change or make loop. */
export const STUDIO_RULES = 'studio-raid'

export type Cast = ReturnType<typeof castBattle>

/** Nothing is left to the battle's dice, which the checker does not have. */
const NO_DICE = { variance: 0, critChance: 0 }
const BOOST = { durationMs: 700, cooldownMs: 900, contribution: 30 }
const BUFF = { ...BOOST, percent: 50 }
const SKILLED_WAR = { cooldownMs: 250, skills: { buff: BUFF } }
/** The blasts give healers work, and knock the frailest players out. */
const SKILLED_RAID = {
  cooldownMs: 120,
  knockOutMs: 600,
  skills: {
    heal: { amount: 150, cooldownMs: 500 },
    revive: { hpPercent: 50, cooldownMs: 800 },
    elixir: {},
    buff: BUFF,
    debuff: { ...BOOST, percent: 25 },
  },
  phases: [80, 40].map((hpPercent) => ({ name: `At ${hpPercent}`, hpPercent, blast: 400 })),
}
const LONG_MS = 15_000
const SHORT_MS = 3000

/** The nth battle of a run: what is asked of the server, and how its players behave. */
export function castBattle(seed: number, index: number) {
  const dice = diceFor(seed, `battle ${index}`)
  const isWar = index % 20 === 3
  const players = dice.shuffle(PLAYERS).slice(0, isWar ? 100 : dice.between(4, 14))
  const stats = Object.fromEntries(
    players.map((player) => [player, { attack: dice.between(50, 150), hp: 100 * dice.between(3, 10) }]),
  )
  const style = dice.chance(0.5) ? { cooldownMs: 0 } : isWar ? SKILLED_WAR : SKILLED_RAID
  const timesOut = dice.chance(0.15)
  const hp = timesOut ? 1e9 : (isWar ? 50 * dice.between(4, 6) : players.length * dice.between(6, 14)) * 100
  const tier = (item: string) => [{ item, amount: dice.between(1, 500) }]
  const shared = { ...NO_DICE, ...style, hp, durationMs: timesOut ? SHORT_MS : LONG_MS }
  const rewards = { winner: tier('gem'), participation: tier('coin') }
  const free: Plan['request'] = isWar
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
        rules: index % 4 === 1 ? STUDIO_RULES : 'raid',
        event: EVENT,
        config: { ...shared, rewards: { ...rewards, consolation: tier('scrap') } },
      }
  const request = withCosts(diceFor(seed, `costs ${index}`), free, players)
  const deserted = timesOut && dice.chance(0.5)
  return {
    plan: { id: `${isWar ? 'war' : 'raid'}-${index}`, request, stats } satisfies Plan,
    actEveryMs: isWar ? 600 : 200,
    watched: dice.chance(0.25),
    /** As behind a load balancer that routes by battle: if this node dies, no other has the battle loaded. */
    homeNode: dice.chance(0.3) ? dice.between(0, NODES - 1) : undefined,
    /** Everyone leaves, so it has to end with nobody connected. */
    desertAfterMs: deserted ? 1000 : undefined,
    orders: !deserted && dice.chance(0.4) ? castOrders(dice, players) : [],
  }
}

/** What the operator tells a battle, in this order, each some time after the reply to the last. */
function castOrders(dice: Dice, players: string[]) {
  const extend = { kind: 'extend', byMs: dice.between(200, 1500) }
  const kick = { kind: 'kick', player: dice.pick(players) }
  const [pause, resume, cancel] = ['pause', 'resume', 'cancel'].map((kind) => ({ kind }))
  const script = dice.pick([
    [pause, resume],
    [pause, extend, kick, resume],
    [extend],
    [kick],
    [kick, cancel],
    [pause, cancel],
  ])
  return script.map((order, at) => ({
    afterMs: dice.between(100, 900),
    order: { ...order, reason: `order-${at}` } as Order,
  }))
}

/** Players heed neither cooldowns nor who needs help, so that many actions are refused. */
export function castAction(dice: Dice, { request, stats }: Plan): Action {
  const skills = Object.keys(request.config.skills ?? {})
  if (skills.length === 0 || dice.chance(0.7)) return { type: 'attack' }
  const type = dice.pick(skills)
  return ['debuff', 'elixir'].includes(type) || dice.chance(0.6)
    ? { type }
    : { type, target: dice.pick(Object.keys(stats)) }
}
