import { afterAll, beforeAll, expect, test } from 'vitest'
import { ATTACK, type Fleet, flatRaid, GEM, startFleet } from '../support/fleet.js'

const COIN = { item: 'coin', amount: 1 }

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 3 })
})
afterAll(() => fleet.stop())

test('pays 100 first-time players with adjacent IDs from overlapping battles, and no error surfaces', async () => {
  const ids = Array.from({ length: 100 }, (_, n) => String(1000 + n))
  const killers = []
  for (let n = 0; n < 6; n++) {
    const battle = await fleet.create(
      flatRaid({ hp: 10_000, maxPlayers: 101, rewards: { participation: [COIN] } }),
    )
    // The battles rank their players in opposite orders, so unsorted locking would deadlock.
    const hit = async (id, index) => {
      const player = await fleet.player(battle, id, { node: n % 3, attack: n % 2 ? index + 1 : 100 - index })
      await player.act(ATTACK)
      player.close()
    }
    await Promise.all(ids.map(hit))
    killers.push(await fleet.player(battle, 'killer', { node: n % 3, attack: 10_000 }))
  }
  await Promise.all(killers.map((killer) => killer.act(ATTACK)))

  const balances = () => fleet.everywhere('SELECT player_id FROM lasthit_balances WHERE amount = 6')
  await expect.poll(balances).toHaveLength(101)
  expect(fleet.logs.filter(({ level }) => level >= 50)).toEqual([])
  expect(await fleet.breaches()).toEqual([])
})

test('pays the host, the top contributors and a weighted drop that is rolled once', async () => {
  const drops = ['sword', 'shield', 'ring'].map((item) => ({ item, amount: 1, weight: 1 }))
  const rewards = {
    winner: drops,
    host: [{ item: 'seal', amount: 1 }],
    top: [{ item: 'medal', amount: 1, maxRank: 1 }],
  }
  const battle = await fleet.create({ ...flatRaid({ rewards }), host: 'caller' })
  await (await fleet.player(battle, 'caller', { attack: 1 })).act(ATTACK)
  await (await fleet.player(battle, 'strong', { attack: 900, node: 1 })).act(ATTACK)
  const killer = await fleet.join(battle, 'sniper', { node: 2 })
  await killer.act(1)
  const { items } = await killer.next('granted')

  expect(drops.map((drop) => drop.item)).toContain(items[0].item)
  for (const node of [0, 1])
    expect((await (await fleet.join(battle, 'sniper', { node })).next('granted')).items).toEqual(items)
  expect(await fleet.inventory('sniper')).toEqual(items)
  await expect.poll(() => fleet.inventory('caller')).toEqual([{ item: 'seal', amount: 1 }])
  await expect.poll(() => fleet.inventory('strong')).toEqual([{ item: 'medal', amount: 1 }])
})

test('keeps apart IDs that differ only in case, accent or a trailing space', async () => {
  const ids = ['a', 'A', 'á', 'a ', '🗡', '🛡', "a'; --", '__proto__']
  const battle = await fleet.create(flatRaid({ hp: ids.length, rewards: { participation: [COIN] } }), {
    id: 'b/{ü} %41',
  })
  for (const id of ids) await (await fleet.player(battle, id, { attack: 1 })).act(ATTACK)
  for (const id of ids) await expect.poll(() => fleet.inventory(id)).toEqual([COIN])
})

test('a grant that would overflow a balance stays pending, loudly, and holds up nobody else', async () => {
  const most = { item: 'gold', amount: Number.MAX_SAFE_INTEGER }
  const first = await fleet.create(flatRaid({ rewards: { winner: [most] } }))
  await (await fleet.player(first, 'rich', { attack: 1000 })).act(ATTACK)
  await expect.poll(() => fleet.inventory('rich')).toEqual([most])

  const neighbour = ['x', 'y', 'z', 'w', 'v'].find((id) => fleet.shardOf(id) === fleet.shardOf('rich'))
  const second = await fleet.create(
    flatRaid({ rewards: { winner: [GEM], participation: [{ item: 'gold', amount: 1 }] } }),
  )
  await (await fleet.player(second, 'rich')).act(ATTACK)
  await (await fleet.player(second, neighbour, { attack: 1000 })).act(ATTACK)
  await expect.poll(() => fleet.inventory(neighbour)).toEqual([GEM, { item: 'gold', amount: 1 }])
  const alarm = {
    level: 50,
    battle: second,
    player: 'rich',
    err: expect.objectContaining({ code: 'balance_overflow' }),
  }
  await expect.poll(() => fleet.logs).toContainEqual(expect.objectContaining(alarm))
  expect(await fleet.inventory('rich')).toEqual([most])
})
