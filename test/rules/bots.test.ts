import { expect, it } from 'vitest'
import { chooseRaidAction, chooseWarAction } from '../../src/cli/bots/strategies.js'
import { guildWar, raid } from '../../src/rules/index.js'
import { simulate } from './simulate.js'

const crowd = (size) => Array.from({ length: size }, (_, n) => `p${n}`)

function war(size, config, seed) {
  const players = crowd(2 * size)
  const teams = [
    { id: 'red', players: players.slice(0, size) },
    { id: 'blue', players: players.slice(size) },
  ]
  return simulate(guildWar, chooseWarAction, { teams, config }, players, seed)
}

it('kills a boss that fights back in about 20 s of battle time, using every skill', () => {
  const config = {
    hp: 450_000,
    cooldownMs: 300,
    knockOutMs: 4000,
    skills: { heal: {}, buff: {}, debuff: {}, revive: {} },
    counter: { damage: 600, targets: 10, afterMs: 1000 },
    phases: [
      { name: 'Enraged', hpPercent: 70, blast: 200 },
      { name: 'Inferno', hpPercent: 40, blast: 300, counterPercent: 150 },
      { name: 'Last stand', hpPercent: 15, blast: 300, guardPercent: 25, counterPercent: 200 },
    ],
  }
  const { outcome, timeMs, tally } = simulate(raid, chooseRaidAction, { config }, crowd(100), 1)
  expect(outcome.reason).toBe('killed')
  expect(Math.abs(timeMs - 20_000)).toBeLessThan(3000)
  expect(Math.min(tally.heal, tally.buff, tally.debuff, tally.revive, tally.knockedOut)).toBeGreaterThan(0)
  expect(tally.refused).toBeLessThan(tally.attack / 20)
})

it('only attacks a plain boss, and is never refused', () => {
  const { outcome, tally } = simulate(raid, chooseRaidAction, { config: { hp: 10_000 } }, crowd(10), 1)
  expect([outcome.reason, tally.refused]).toEqual(['killed', 0])
})

it('breaks a crystal in a 50v50 in about 20 s of battle time, using every skill', () => {
  const { outcome, timeMs, tally } = war(50, { hp: 48_000, knockOutMs: 5000 }, 1)
  expect(outcome.reason).toBe('killed')
  expect(Math.abs(timeMs - 20_000)).toBeLessThan(3000)
  expect(Math.min(tally.heal, tally.buff, tally.revive, tally.knockedOut)).toBeGreaterThan(0)
  expect(tally.refused).toBeLessThan(tally.attack / 20)
})

it.each([
  [5, 'killed', 600, { hp: 1500, playerHp: 300 }],
  [5, 'timeout', 600, { durationMs: 4000, playerHp: 300 }],
  [50, 'killed', 100, { hp: 8000, playerHp: 300 }],
])('favours neither side with %d a side, in wars that end as %s', (size, reason, wars, config) => {
  const outcomes = Array.from({ length: wars }, (_, seed) => war(size, config, seed).outcome)
  expect(new Set(outcomes.map((outcome) => outcome.reason))).toEqual(new Set([reason]))
  const wins = (team) => outcomes.filter((outcome) => outcome.winningTeam === team).length
  expect(wins('red') + wins('blue')).toBeGreaterThan(0.98 * wars)
  // Three standard deviations of a fair coin.
  expect(Math.abs(wins('red') - wins('blue'))).toBeLessThan(3 * Math.sqrt(wars))
})
