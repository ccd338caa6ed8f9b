import { readFile } from 'node:fs/promises'
import { testBattle } from 'lasthit/testing'
import { expect, it } from 'vitest'
import { scratchServer } from '../scratch-server.js'
import { askForHelp, claim, DRAGON, expirePresents, findRaids, hostRaid, type Present } from './backend.js'
import { cardRaid } from './card-raid.js'
import options from './lasthit.config.js'

const ATTACK = { type: 'attack' } as const
const ELIXIR = { type: 'elixir' } as const
const HAND = { hand: Array(3).fill(expect.stringMatching(/^(de)?buff$/)) }

it('seats 29 helpers and keeps the thirtieth seat for the host', () => {
  const helpers = Array.from({ length: 30 }, (_, index) => `helper-${index}`)
  const inventory = { ann: { stamina: 50 }, ...Object.fromEntries(helpers.map((id) => [id, { bp: 3 }])) }
  const battle = testBattle(cardRaid, { config: DRAGON, host: 'ann', inventory })
  expect(helpers.flatMap((id) => battle.join(id).error?.code ?? [])).toEqual(['battle_full'])
  expect(battle.inventoryOf('helper-29')).toEqual({ bp: 3 })
  expect(battle.join('ann')).toEqual({})
  expect(battle.privateViewOf('ann')).toEqual(HAND)
  expect(battle.act('ann', { type: 'play', slot: 0 }).error).toBeUndefined()
})

it('takes a raid from its host’s cost to its presents, on a real server', async () => {
  const server = await scratchServer(options)
  const { api, shards } = server
  const ddl = await readFile(new URL('presents.sql', import.meta.url), 'utf8')
  for (const shard of shards) await shard.query(ddl)
  const give = (player: string, item: string, amount: number) =>
    api('POST', `/v1/players/${player}/grants`, { items: [{ item, amount }] }, item)
  const codeOf = async (reply: Promise<Response>) => (await (await reply).json()).error?.code
  const presentsOf = async (player: string) => {
    const query = 'SELECT * FROM presents WHERE player_id = ? ORDER BY id'
    const found = await Promise.all(shards.map((shard) => shard.query<Present[]>(query, [player])))
    return found.flatMap(([rows]) => rows)
  }
  await Promise.all([
    give('ann', 'stamina', 200),
    give('bob', 'bp', 6),
    give('bob', 'elixir', 1),
    give('idler', 'bp', 3),
  ])

  // Ann hosts three raids, and a fourth costs her nothing.
  for (const id of ['first', 'second', 'third']) expect((await hostRaid(api, id, 'ann')).status).toBe(201)
  expect(await codeOf(hostRaid(api, 'fourth', 'ann'))).toBe('too_many_battles')
  expect(await server.inventory('ann')).toEqual([{ item: 'stamina', amount: 50 }])

  // Her guild finds the one that she asks for help with. Each player sees a hand, which the shared view lacks.
  const ann = await server.join({ sub: 'ann', battle: 'first' })
  await askForHelp(api, 'first', 'red')
  expect((await (await findRaids(api, 'red')).json()).battles).toMatchObject([{ id: 'first', host: 'ann' }])
  const bob = await server.join({ sub: 'bob', battle: 'first' })
  await server.join({ sub: 'idler', battle: 'first' })
  expect(bob.privateView).toEqual(HAND)
  expect(bob.state).not.toHaveProperty('hands')

  // The firestorm knocks everyone out. Bob alone has an elixir, and wins.
  await ann.act(ATTACK)
  expect((await ann.act(ELIXIR)).error?.code).toBe('insufficient_balance')
  for (const action of [ELIXIR, ATTACK, ATTACK]) expect((await bob.act(action)).error).toBeUndefined()
  await expect.poll(() => server.inventory('idler')).toEqual([{ item: 'bp', amount: 3 }])
  await expect
    .poll(() => Promise.all(['ann', 'bob'].map(presentsOf)))
    .toMatchObject([{ length: 2 }, { length: 2 }])

  // The elixir that he won is of no use until he has claimed it.
  const [, flask] = await presentsOf('bob')
  const again = await server.join({ sub: 'bob', battle: 'second' })
  await again.act(ATTACK)
  expect((await again.act(ELIXIR)).error?.code).toBe('insufficient_balance')
  expect([(await claim(api, flask)).status, (await claim(api, flask)).status]).toEqual([200, 200])
  expect((await again.act(ELIXIR)).error).toBeUndefined()

  // A reversal takes an unopened present away, and can't take an opened one.
  const reverse = async (item: string) => {
    const { entries } = await (await api('GET', `/v1/players/bob/ledger?order=oldest&item=${item}`)).json()
    return api('PUT', `/v1/players/bob/ledger/${entries[0].entry}/reversal`, { reason: 'cheated' })
  }
  await give('bob', 'chest:elixir', 1)
  expect(await codeOf(reverse('chest:elixir'))).toBe('insufficient_balance')
  expect((await reverse('chest:gem')).status).toBe(201)
  expect(await presentsOf('bob')).toMatchObject([{ id: 'grant/chest:elixir/0' }])

  // Ann leaves hers for too long.
  const [gems] = await presentsOf('ann')
  for (const shard of shards)
    await shard.query(`UPDATE presents SET expires_at = '2000-01-01' WHERE player_id = 'ann'`)
  expect(await codeOf(claim(api, gems))).toBe('insufficient_balance')
  for (const shard of shards) await expirePresents(api, shard)
  expect(await presentsOf('ann')).toEqual([])
  expect(await server.inventory('ann')).toEqual([{ item: 'stamina', amount: 50 }])
  expect(await server.breaches()).toEqual([])
})
