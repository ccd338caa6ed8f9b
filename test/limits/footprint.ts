import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { callRedis, metricOf, until } from '../fleet/fight.js'
import { flatRaid, startFleet, uniqueId } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'

/** A node process on a Redis that nothing else uses, and ways to work it and to see what it holds. */
export async function startMeasuredNode(stores, transport = 'ws') {
  const fleet = await startFleet({ nodes: 0, stores, options: { transport } })
  const nodeArgs = ['--expose-gc', '--import', new URL('probe.js', import.meta.url).href]
  const node = await spawnNode(fleet.settings, { nodeArgs })

  async function probe() {
    const from = node.logs.length
    const answer = () => node.logs.slice(from).find(({ msg }) => msg === 'probe')
    process.kill(node.pid, 'SIGUSR2')
    await until('the probe', answer)
    return answer()
  }

  async function counts() {
    return {
      battles: await metricOf(node, 'loaded_battles'),
      sockets: await metricOf(node, 'sockets'),
      subscriptions: (await callRedis(stores.redisUrl, 'PUBSUB', 'CHANNELS')).length,
      // Each shard's pulse keeps one key, and the check that Redis takes writes sets one for a millisecond.
      redisKeys: (await callRedis(stores.redisUrl, 'KEYS', '*')).filter((key) => !/:beat$|:probe:/.test(key))
        .length,
    }
  }

  /** Most end in a kill, some in a time-out, and some are abandoned. */
  async function playOne(index) {
    const ending = ['timeout', 'abandoned'][index % 10] ?? 'kill'
    const id = await fleet.create(flatRaid({ hp: 400, ...(ending === 'timeout' && { durationMs: 1000 }) }), {
      node,
    })
    const spectator = await fleet.connect(`/v1/watch?battle=${id}`, node)
    spectator.send({ type: 'join', token: await fleet.ticket(uniqueId('s'), { role: 'spectator' }) })
    const players = await Promise.all([1, 2, 3].map(() => fleet.join(id, uniqueId('p'), { node })))
    await Promise.all(players.map((player) => player.act(1)))
    if (ending === 'kill') await Promise.all([players[0].act(2), players[0].next('granted')])
    if (ending !== 'abandoned') await spectator.next('ended')
    for (const socket of [spectator, ...players]) socket.close()
  }

  return {
    counts,
    async play(battles) {
      const limit = pLimit(20)
      await Promise.all(Array.from({ length: battles }, (_, index) => limit(playOne, index)))
    },
    /** Waits for the node to let go. It polls all the time, so the least of several looks is its resting state. */
    async atRest() {
      let held = {}
      const isEmpty = async () => {
        await sleep(250)
        held = await counts()
        return Object.values(held).every((count) => count === 0)
      }
      await until('the node to let go', isEmpty).catch(() => {})
      const looks = []
      while (looks.length < 8) looks.push(await sleep(100).then(probe))
      const least = (name) => Math.min(...looks.map((look) => look[name]))
      return {
        held: { ...held, timers: least('timers') },
        dataBytes: least('data'),
        codeBytes: least('code'),
        rssBytes: least('rss'),
      }
    },
    stop: () => fleet.stop().then(node.kill),
  }
}
