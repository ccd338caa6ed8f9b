import { testBattle } from 'lasthit/testing'
import { expect, it } from 'vitest'
import { scratchServer } from '../scratch-server.js'
import { clanBoss } from './clan-boss.js'
import options from './lasthit.config.js'

const config = {
  bosses: [
    { name: 'Wyvern', hp: 100 },
    { name: 'Golem', hp: 150 },
  ],
  laps: 2,
  rewards: { lastHit: [{ item: 'gem', amount: 10 }], participation: [{ item: 'coin', amount: 5 }] },
}
const strike = (boss: number) => ({ type: 'attack' as const, boss })

it('credits overkill to the player, and does not carry it to the next boss', () => {
  const battle = testBattle(clanBoss, { config })
  battle.join('a', { stats: { attack: 130 } })
  expect(battle.act('a', strike(0)).result).toEqual({ damage: 100, overkill: 30 })
  expect(battle.view).toMatchObject({ boss: 1, name: 'Golem', hp: 150, members: [{ id: 'a', score: 130 }] })
})

it('refuses a hit on any boss but the one that stands, at no cost', () => {
  const battle = testBattle(clanBoss, { config })
  battle.join('a')
  battle.join('b')
  battle.act('a', strike(0))
  expect(battle.act('b', strike(0)).error?.code).toBe('boss_gone')
  expect(battle.act('b', strike(2)).error?.code).toBe('bad_target')
  expect(battle.act('b', strike(1)).result).toEqual({ damage: 100, overkill: 0 })
  expect(battle.act('b', strike(1)).error?.code).toBe('cooldown')
})

it('makes each lap harder, and pays for the bosses that fell when time runs out', () => {
  const battle = testBattle(clanBoss, { config })
  battle.join('a', { stats: { attack: 500 } })
  for (const boss of [0, 1]) {
    battle.act('a', strike(boss))
    battle.advance(1000)
  }
  expect(battle.view).toMatchObject({ name: 'Wyvern', lap: 2, hp: 200 })
  battle.advance(86_400_000)
  expect(battle.outcome).toMatchObject({ reason: 'timeout', winner: null })
  expect(battle.awards[0]?.grants.map(({ tier }) => tier)).toEqual(['lastHit', 'lastHit', 'participation'])
})

it('lands one of five simultaneous blows on each boss, on a real server', async () => {
  const server = await scratchServer(options)
  const battle = await server.create({ rules: 'clan-boss', config: { ...config, cooldownMs: 0 } })
  const ids = ['a', 'b', 'c', 'd', 'e']
  const players = await Promise.all(ids.map((sub) => server.join({ sub, battle, stats: { attack: 1000 } })))

  const slayers: string[] = []
  for (const [boss, hp] of [100, 150, 200, 300].entries()) {
    const acks = await Promise.all(players.map((player) => player.act(strike(boss))))
    expect(acks.flatMap(({ result }) => result ?? [])).toEqual([{ damage: hp, overkill: 1000 - hp }])
    expect(acks.flatMap(({ error }) => error?.code ?? [])).toEqual(
      Array(4).fill(boss < 3 ? 'boss_gone' : 'battle_over'),
    )
    slayers.push(...ids.filter((_, index) => acks[index]?.result))
  }

  expect(await players[0]?.ended).toMatchObject({ reason: 'killed', winner: slayers[3] })
  for (const id of new Set(slayers)) {
    const gems = 10 * slayers.filter((slayer) => slayer === id).length
    await expect
      .poll(() => server.inventory(id))
      .toEqual([
        { item: 'coin', amount: 5 },
        { item: 'gem', amount: gems },
      ])
  }
  expect(await server.breaches()).toEqual([])
})
