import { readFile } from 'node:fs/promises'
import { testBattle } from 'lasthit/testing'
import { expect, it } from 'vitest'
import { scratchServer } from '../scratch-server.js'
import { elementalRaid } from './elemental-raid.js'
import options from './lasthit.config.js'

const ATTACK = { type: 'attack' } as const
const config = {
  hp: 250,
  variance: 0,
  critChance: 0,
  rewards: { winner: [{ item: 'gem', amount: 100 }], participation: [{ item: 'coin', amount: 5 }] },
}

it.each([
  ['water', 200],
  ['fire', 100],
  ['wood', 50],
])('has %s deal %i', (element, damage) => {
  const battle = testBattle(elementalRaid, { config })
  battle.join('a', { stats: { attack: 100, element } })
  expect(battle.act('a', ATTACK).result).toMatchObject({ damage })
})

it('keeps out a ticket with no element', () => {
  expect(testBattle(elementalRaid, { config }).join('a').error?.code).toBe('bad_stats')
})

it("puts each reward in the studio's own table, on a real server", async () => {
  const server = await scratchServer(options)
  const ddl = await readFile(new URL('present-box.sql', import.meta.url), 'utf8')
  for (const shard of server.shards) await shard.query(ddl)
  const battle = await server.create({ rules: 'elemental-raid', config })
  const ann = await server.join({ sub: 'ann', battle, stats: { attack: 100, element: 'wood' } })
  const bob = await server.join({ sub: 'bob', battle, stats: { attack: 100, element: 'water' } })
  await server.join({ sub: 'idler', battle, stats: { element: 'fire' } })
  const granted = [ann, bob].map((player) => new Promise((resolve) => player.on('granted', resolve)))

  await ann.act(ATTACK)
  await bob.act(ATTACK)
  await Promise.all(granted)

  const presents: string[] = []
  for (const shard of server.shards) {
    const [rows] = await shard.query('SELECT player_id, amount, item, reason FROM present_box')
    presents.push(...(rows as object[]).map((row) => Object.values(row).join(' ')))
  }
  expect(presents.sort()).toEqual([
    'ann 5 coin participation',
    'bob 100 gem winner',
    'bob 5 coin participation',
  ])
  expect(await server.breaches()).toEqual([])
})
