import { expect, onTestFinished, test } from 'vitest'
import { withClockOff } from '../support/clock.js'
import { ATTACK, flatRaid, startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'

const HP = 1_000_000_000

/** Node 0 is ordinary. `lone` reaches both stores through proxies, and its player `first` is alone in the battle. */
async function setUp() {
  const fleet = await startFleet({ options: { actionsPerSecond: 1e6, commandsPerPlayer: 1e9 } })
  const { redisUrl, mysqlUrls } = fleet.settings
  const home = fleet.shardOf('lone')
  const [redis, mysql] = [await startProxy(redisUrl), await startProxy(mysqlUrls[home])]
  onTestFinished(() => fleet.stop().then(redis.stop).then(mysql.stop))
  const lone = await fleet.addNode({ redisUrl: redis.url, mysqlUrls: mysqlUrls.with(home, mysql.url) })
  await fleet.create(flatRaid({ hp: HP }), { id: 'lone', node: lone })
  return { fleet, redis, mysql, lone, first: await fleet.player('lone', 'first', { node: lone, attack: 1 }) }
}

test('a node that is alone in a battle writes segments that never pass through Redis', async () => {
  const { fleet, redis, first } = await setUp()
  let stamped = 0
  redis.rewriteReplies((reply) => {
    stamped += reply.match(/\d{13} \[\["act"/g)?.length ?? 0
    return reply
  })
  // Until it has done both: written a hit by itself, and gone back to the inbox to look for others.
  let hits = 0
  for (; hits < 10_000 && (stamped === 0 || stamped >= hits); hits++) await first.act(ATTACK)
  expect(stamped).toBeGreaterThan(0)
  expect(stamped).toBeLessThan(hits)
  expect((await fleet.battle('lone')).state.hp).toBe(HP - hits)
})

test('a lone writer goes back to the inbox as soon as another node has loaded the battle', async () => {
  const { fleet, redis, first } = await setUp()
  let [stamped, heard] = [0, false]
  redis.rewriteReplies((reply) => {
    stamped += reply.match(/\d{13} \[\["act"/g)?.length ?? 0
    heard ||= reply.includes('"listening"')
    return reply
  })
  const goesThroughRedis = async () => {
    const before = stamped
    await first.act(ATTACK)
    return stamped > before
  }
  while (await goesThroughRedis());
  await fleet.battle('lone', 0)
  await expect.poll(() => heard).toBe(true)
  // The first may have been on its way before the node read the news.
  await first.act(ATTACK)
  expect(await goesThroughRedis()).toBe(true)
})

test("a second node gets in while the first writes flat out, and both count each other's hits", async () => {
  const { fleet, first } = await setUp()
  let [flooding, hits] = [true, 0]
  const flood = Array.from({ length: 32 }, async () => {
    for (; flooding; hits++) await first.act(ATTACK)
  })
  await expect.poll(() => hits).toBeGreaterThan(1000)
  const second = await fleet.player('lone', 'second', { attack: 1000 })
  for (let count = 0; count < 20; count++) await second.act(ATTACK)
  flooding = false
  await Promise.all(flood)
  for (const player of [first, second]) await expect.poll(() => player.state.hp).toBe(HP - hits - 20_000)
})

test("a lone writer's segment that arrives late forks nothing, and its hit counts once", async () => {
  const { fleet, mysql, lone, first } = await setUp()
  await first.act(ATTACK)
  const writing = mysql.hold(/insert into `lasthit_segments`.*act/)
  const late = first.act(ATTACK)
  const write = await writing
  await (await fleet.player('lone', 'second', { attack: 1000 })).act(ATTACK)
  write.release()
  expect((await late).result.damage).toBe(1)
  for (const node of [0, lone]) expect((await fleet.battle('lone', node)).state.hp).toBe(HP - 1002)
})

test("a jump of a lone writer's clock ends nothing", async () => {
  const { fleet, first } = await setUp()
  // Several times, so that a jump surely falls while the node writes without Redis.
  for (let jumps = 0; jumps < 10; jumps++) {
    await first.act(ATTACK)
    const ack = await withClockOff(3_600_000, () => first.act(ATTACK))
    expect(ack.error).toBeUndefined()
  }
  expect(await fleet.battle('lone')).toMatchObject({ status: 'active', state: { hp: HP - 20 } })
})
