import { afterAll, beforeAll, expect, test } from 'vitest'
import { ATTACK, type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 3, options: { actionsPerSecond: 1e6 } })
})
afterAll(() => fleet.stop())

test("acknowledged damage adds up to the HP lost, and every client's state equals the server's", async () => {
  const hp = 50_000_000
  const battle = await fleet.create({ rules: 'raid', config: { hp, durationMs: 600_000, cooldownMs: 0 } })
  const encodings = ['compact', 'json']
  const players = await Promise.all(
    Array.from({ length: 30 }, (_, n) =>
      fleet.player(battle, `p${n}`, { node: n % 3, encoding: encodings[n % 2] }),
    ),
  )
  const dealt = await Promise.all(
    players.map(async (player) => {
      const acks = await Promise.all(Array.from({ length: 1000 }, () => player.act(ATTACK)))
      return acks.reduce((sum, ack) => sum + ack.result.damage, 0)
    }),
  )
  const { state } = await fleet.battle(battle)
  expect(hp - state.hp).toBe(dealt.reduce((sum, damage) => sum + damage))
  for (const [n, player] of players.entries()) {
    expect(state.players.find(({ id }) => id === `p${n}`).contribution).toBe(dealt[n])
    await expect.poll(() => player.state).toEqual(state)
  }

  // 30,000 commands are past a checkpoint, so a new node needs nothing from before it.
  const home = fleet.shardOf(battle)
  const checkpoints = () =>
    fleet.sql(home, 'SELECT position FROM lasthit_checkpoints WHERE battle_id = ?', [battle])
  await expect.poll(checkpoints).toHaveLength(1)
  const [{ position }] = await checkpoints()
  await fleet.sql(home, 'DELETE FROM lasthit_segments WHERE battle_id = ? AND position <= ?', [
    battle,
    position,
  ])
  expect((await fleet.battle(battle, await fleet.addNode())).state).toEqual(state)
})

test('a node that never hears from Redis of what others wrote reads it from MySQL', async ({
  onTestFinished,
}) => {
  const battle = await fleet.create()
  const proxy = await startProxy(fleet.settings.redisUrl)
  const deaf = await fleet.addNode({ redisUrl: proxy.url })
  onTestFinished(() => proxy.stop())
  const [listener, hitter] = [
    await fleet.player(battle, 'a', { node: deaf }),
    await fleet.player(battle, 'b'),
  ]
  proxy.refuse()
  await hitter.act(ATTACK)
  await expect.poll(() => listener.state.hp).toBe(900)
  await proxy.resume()
  expect((await listener.act(ATTACK)).result.damage).toBe(100)
})

test('two deployments that share a Redis and a battle ID keep their logs apart', async ({
  onTestFinished,
}) => {
  const other = await startFleet()
  onTestFinished(() => other.stop())
  const hits = [fleet, other].map(async (each, index) => {
    await each.create(flatRaid(), { id: 'same' })
    const player = await each.player('same', 'a', { attack: index + 1 })
    for (let count = 0; count < 20; count++) await player.act(ATTACK)
    return (await each.battle('same')).state.hp
  })
  expect(await Promise.all(hits)).toEqual([980, 960])
})

test('a battle created for later waits in its lobby, and starts by itself', async () => {
  const far = await fleet.create({ ...flatRaid(), startsAt: '2099-01-01T09:00:00+09:00' })
  const early = await fleet.player(far, 'a')
  expect(await fleet.battle(far)).toMatchObject({ status: 'scheduled', startsAt: '2099-01-01T00:00:00.000Z' })
  expect((await early.act(ATTACK)).error.code).toBe('not_started')

  const soon = await fleet.create({ ...flatRaid(), startsAt: new Date(Date.now() + 500).toISOString() })
  await expect.poll(async () => (await fleet.battle(soon)).clock.timeMs).toBeGreaterThanOrEqual(0)
  expect((await fleet.battle(soon)).status).toBe('active')
})
