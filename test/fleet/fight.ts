import { setTimeout as sleep } from 'node:timers/promises'
import { Redis } from 'ioredis'
import { expect } from 'vitest'
import { ATTACK, flatRaid, GEM, uniqueId } from '../support/fleet.js'

const HP = 1_000_000

/** Like `expect.poll`, which tests that run at once may only use through their context. */
export async function until(what, look) {
  const deadline = performance.now() + 45_000
  while (!(await look())) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}.`)
    await sleep(25)
  }
}

export function idOnShard(fleet, shard, prefix = 'b') {
  for (;;) {
    const id = uniqueId(prefix)
    if (fleet.shardOf(id) === shard) return id
  }
}

export async function callRedis(url, command, ...args) {
  const redis = new Redis(url, { retryStrategy: null }).on('error', () => {})
  try {
    return await redis.call(command, ...args)
  } finally {
    redis.disconnect()
  }
}

/** Ubuntu 22.04 packages Redis 6, which has no sharded pub/sub and no rules for channels. */
export async function isRedis6() {
  return /redis_version:6/.test(await callRedis(process.env.TEST_REDIS_URL, 'INFO', 'server'))
}

/** The sum of a metric's samples whose line holds `label`. */
export async function metricOf(node, name, label = '') {
  const lines = (await (await fetch(`${node.url}/metrics`)).text()).split('\n')
  return lines
    .filter((line) => line.startsWith(`lasthit_${name}`) && line.includes(label))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0)
}

/** A raid whose players keep hitting for 1, whatever happens. `seats` has the node, or list of nodes, of each. */
export async function startFight(fleet, seats, { id = uniqueId(), node = 0 as unknown, restMs = 40 } = {}) {
  await fleet.create(flatRaid({ hp: HP }), { id, node })
  const players = await Promise.all(seats.map((node) => fleet.player(id, uniqueId('p'), { node, attack: 1 })))
  const acked = players.map(() => 0)
  const failures = []
  let fighting = true
  const loops = players.map(async (player, index) => {
    while (fighting) {
      const ack = await player.act(ATTACK).catch((error) => ({ error }))
      if (ack.error) return failures.push(ack.error)
      acked[index] += ack.result.damage
      await sleep(restMs)
    }
  })
  return {
    id,
    players,
    everyoneIs: (status) => until(status, () => players.every((player) => player.status === status)),
    /** Resolves once every player has had new hits acknowledged. */
    async goesOn() {
      const before = [...acked]
      await until('more hits', () => failures[0] || acked.every((hits, index) => hits > before[index] + 1))
      expect(failures).toEqual([])
    },
    /** Checks that each acknowledged hit counted once, then kills the boss and checks the prize. */
    async finish(at = node) {
      fighting = false
      await Promise.all(loops)
      expect(failures).toEqual([])
      const left = HP - acked.reduce((sum, hits) => sum + hits)
      expect((await fleet.battle(id, at)).state.hp).toBe(left)
      const winner = idOnShard(fleet, fleet.shardOf(id), 'winner')
      const socket = await fleet.join(id, winner, { node: at, attack: HP })
      expect((await socket.act(1)).result.damage).toBe(left)
      expect((await socket.next('granted')).items).toEqual([GEM])
      for (const player of players) expect((await player.ended).winner).toBe(winner)
    },
  }
}
