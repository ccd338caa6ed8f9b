import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { REDIS_TIMES } from '../support/proxy.js'
import { STUDIO_RULES } from './cast.js'
import type { Crowd } from './crowd.js'
import type { Device } from './device.js'
import type { Dice } from './dice.js'
import type { ChaosNode, Release } from './node.js'
import type { Rig } from './rig.js'
import { ambush, killAndRestart, type Step } from './steps.js'

export interface Injected {
  kind: string
  step?: Step
  /** What it harms. A pause is put down to the faults that were at work during it. */
  harms: 'node' | 'store' | 'clock' | 'clients' | 'rules'
  /** The node whose own players are not expected to play on. */
  victim?: string
  battle?: string
  /** The victim was killed, and everyone left its battle. */
  deserted?: boolean
  detail?: string
  /** Epoch milliseconds. */
  from: number
  until: number
}

export type FaultKind = keyof ReturnType<typeof createFaults>

interface Turn {
  dice: Dice
  step: Step
  /** Records that the fault has struck. One that returns without calling this has missed. */
  strike(what: Omit<Injected, 'kind' | 'from' | 'until'>): void
}

/** Of four nodes, so that there are always some to play on. */
const MAX_VICTIMS = 2
/** How long another release stays once a battle has begun beside it. */
const DEPLOYED_MS = 2000
/** Every node that follows the battle may run into the loop, one after another. */
const LOOP_MS = 2500

/** Every kind of fault. Each waits until what it harms is free, strikes, and resolves once it has healed it. */
export function createFaults({ nodes, redis, mysqlServers }: Rig, crowd: Crowd) {
  const victims = pLimit(MAX_VICTIMS)
  const [onRedis, onShard, onClock, onRules] = [pLimit(1), pLimit(1), pLimit(1), pLimit(1)]

  const onNode = (harm: (node: ChaosNode, turn: Turn) => Promise<void>) => (turn: Turn) =>
    victims(async () => {
      const node = turn.dice.shuffle(nodes).find(({ taken }) => !taken)
      node.taken = true
      await harm(node, turn)
      node.taken = false
    })
  const atStep =
    (harm: (caught: Awaited<ReturnType<typeof ambush>>, turn: Turn) => Promise<void>) => (turn: Turn) =>
      victims(async () => {
        const caught = await ambush(nodes, turn.step)
        if (!caught) return
        await harm(caught, turn)
        caught.node.taken = false
      })
  /** One node gets another release of the studio's rules under the same version, and is then rolled back. */
  const tryRelease = (release: Release) => (turn: Turn) =>
    onRules(
      onNode(async (node, { strike }) => {
        strike({ harms: 'node', victim: node.name })
        await crowd.whileDeployed(release, async () => {
          await node.deploy(release)
          const earlier = new Set(crowd.battles)
          await crowd.liveDevices(
            ({ record }) => record.request.rules === STUDIO_RULES && !earlier.has(record),
          )
          await sleep(DEPLOYED_MS)
          await node.deploy('first')
        })
      }),
      turn,
    )
  const onLoop =
    (setOff: (device: Device) => void) =>
    async ({ dice, strike }: Turn) => {
      const device = dice.pick(
        await crowd.liveDevices(({ record }) => record.request.rules === STUDIO_RULES && !record.looped),
      )
      if (!device) return
      strike({ harms: 'rules', battle: device.record.id })
      device.record.looped = true
      setOff(device)
      await sleep(LOOP_MS)
    }
  /** The long ones outlast the mutex, and the server's patience with an idle transaction. */
  const freezeMs = (dice: Dice) => (dice.chance(0.35) ? dice.between(5200, 6500) : dice.between(600, 1500))
  const skewMs = (dice: Dice) => dice.pick([-1, 1]) * dice.pick([500, 5000, 60_000, 3_600_000])
  const wipe = () => persist(redis.flush)
  const heal = () => persist(redis.heal)

  return {
    kill: onNode(async (node, { strike }) => {
      strike({ harms: 'node', victim: node.name })
      await node.kill()
      await node.start()
    }),
    freeze: onNode(async (node, { dice, strike }) => {
      const forMs = freezeMs(dice)
      strike({ harms: 'node', victim: node.name, detail: `${forMs} ms` })
      node.freeze()
      await sleep(forMs)
      node.thaw()
    }),
    'kill-at': atStep(async ({ node, held, link, battle }, { dice, strike }) => {
      const [delivered, deserted] = [dice.chance(0.5), dice.chance(0.5)]
      const detail = delivered ? 'the store gets the request' : 'the request is lost'
      strike({ harms: 'node', victim: node.name, battle, deserted, detail })
      if (deserted) crowd.desert(battle)
      await killAndRestart({ node, held, link }, delivered)
    }),
    'freeze-at': atStep(async ({ node, held, battle }, { dice, strike }) => {
      const [late, forMs] = [dice.chance(0.5), freezeMs(dice)]
      strike({
        harms: 'node',
        victim: node.name,
        battle,
        detail: `${forMs} ms, ${late ? 'before' : 'after'} it`,
      })
      node.freeze()
      if (!late) held.release()
      await sleep(forMs)
      held.release()
      node.thaw()
    }),
    /** The turn or the mutex is gone from under a stalled node, whose write then arrives late. */
    'usurp-at': (turn: Turn) =>
      onRedis(
        atStep(async ({ node, held, battle }, { strike }) => {
          strike({ harms: 'store', victim: node.name, battle })
          node.freeze()
          await wipe()
          await sleep(1500)
          held.release()
          node.thaw()
        }),
        turn,
      ),
    'drop-reply-at': atStep(async ({ node, held, battle }, { strike }) => {
      strike({ harms: 'store', victim: node.name, battle })
      await held.dropReply()
    }),
    'cut-links': onNode(async (node, { dice, strike }) => {
      const store = dice.pick(['redis', 'mysql'] as const)
      strike({ harms: 'store', victim: node.name, detail: store })
      for (const link of node.linksTo[store]) link.refuse()
      await sleep(dice.between(0, 1500))
      await Promise.all(node.linksTo[store].map((link) => link.resume()))
    }),
    /** Nothing gets through, and then all of it does, late. */
    partition: onNode(async (node, { dice, strike }) => {
      const [store, forMs] = [dice.pick(['redis', 'mysql'] as const), dice.between(500, 4800)]
      strike({ harms: 'store', victim: node.name, detail: `${store}, ${forMs} ms` })
      for (const link of node.linksTo[store]) link.blackhole()
      await sleep(forMs)
      await Promise.all(node.linksTo[store].map((link) => link.resume()))
    }),
    'flush-redis': ({ strike }: Turn) =>
      onRedis(async () => {
        strike({ harms: 'store' })
        await wipe()
      }),
    'restart-redis': ({ strike }: Turn) =>
      onRedis(async () => {
        const primary = await redis.primary()
        strike({ harms: 'store' })
        await primary.kill()
        await primary.restart()
        await heal()
      }),
    'fail-redis-over': ({ strike }: Turn) =>
      onRedis(async () => {
        await heal()
        strike({ harms: 'store' })
        await persist(redis.failover)
        await heal()
      }),
    'kill-shard': ({ dice, strike }: Turn) =>
      onShard(async () => {
        const index = dice.between(0, mysqlServers.length - 1)
        strike({ harms: 'store', detail: `shard ${index}` })
        await mysqlServers[index].kill()
        await mysqlServers[index].restart()
      }),
    /** The shard dies with the request in hand, and may or may not have committed it. */
    'kill-shard-at': (turn: Turn) =>
      onShard(
        atStep(async ({ node, held, link, battle }, { dice, strike }) => {
          const index = Math.max(0, node.linksTo.mysql.indexOf(link))
          strike({ harms: 'store', battle, detail: `shard ${index}` })
          held.release()
          await sleep(dice.between(0, 2))
          await mysqlServers[index].kill()
          await mysqlServers[index].restart()
        }),
        turn,
      ),
    'skew-node': ({ dice, strike }: Turn) =>
      onClock(async () => {
        const [node, byMs] = [dice.pick(nodes), skewMs(dice)]
        strike({ harms: 'clock', detail: `${node.name} by ${byMs} ms` })
        node.skew(byMs)
        await sleep(dice.between(1500, 3000))
        node.skew(0)
      }),
    'skew-redis': ({ dice, strike }: Turn) =>
      onClock(async () => {
        const byMs = skewMs(dice)
        const links = nodes.flatMap((node) => node.linksTo.redis)
        const shift = (time: string) => {
          // Only now has a node been told a wrong time.
          strike({ harms: 'clock', detail: `by ${byMs} ms` })
          return String(Number(time) + byMs)
        }
        for (const link of links) link.rewriteReplies((reply) => reply.replace(REDIS_TIMES, shift))
        await sleep(dice.between(1500, 3000))
        for (const link of links) link.rewriteReplies()
      }),
    /** They stop hearing first, so they come back with actions that were answered and must be sent again. */
    'lose-clients': async ({ dice, strike }: Turn) => {
      const sockets = crowd.sockets().filter(() => dice.chance(0.5))
      if (sockets.length > 0) strike({ harms: 'clients', detail: `${sockets.length} sockets` })
      for (const socket of sockets) socket.deafen()
      await sleep(400)
      // Some never say goodbye, so their old node still takes them for connected when they join again.
      for (const socket of sockets) socket.vanish(dice.chance(0.5))
    },
    /** Players pick up a second device. Half of the first ones have lost their link, and come back by themselves. */
    'swap-devices': async ({ dice, strike }: Turn) => {
      const devices = dice.shuffle(await crowd.liveDevices()).slice(0, 12)
      if (devices.length > 0) strike({ harms: 'clients', detail: `${devices.length} players` })
      const cutOff = new Set(devices.filter(() => dice.chance(0.5)).map(({ transcript }) => transcript))
      const sockets = crowd.sockets().filter(({ transcript }) => cutOff.has(transcript))
      for (const socket of sockets) socket.deafen()
      for (const { record, transcript } of devices) crowd.admit(record.id, transcript.player)
      await sleep(300)
      for (const socket of sockets) socket.vanish(dice.chance(0.5))
    },
    'change-rules': tryRelease('changed'),
    'mend-rules': tryRelease('mended'),
    'loop-action': onLoop((device) => device.act({ type: 'loop' })),
    'loop-join': onLoop(({ record }) => crowd.admit(record.id, 'stranger', { loops: true })),
    'loop-timer': onLoop((device) => device.act({ type: 'loop-later' })),
  }
}

/** A sentinel hangs up on every client of a server whose role it changes, and may do so at any time. */
async function persist(command: () => Promise<void>, triesLeft = 5) {
  await command().catch((error) => {
    if (triesLeft === 1 || !/Connection is closed|READONLY|LOADING/.test(error.message)) throw error
    return sleep(200).then(() => persist(command, triesLeft - 1))
  })
}
