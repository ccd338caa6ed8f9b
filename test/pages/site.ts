import { clanBoss } from '../../examples/clan-boss/clan-boss.js'
import { pinata } from '../../examples/first-rules/pinata.js'
import { defineRules, z } from '../../src/rules/index.js'
import { createRaid, raid } from '../../src/rules/raid/raid.js'
import { startHaproxy } from '../package/haproxy.js'
import { faultyRaid } from '../spectating/support.js'
import { startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

const lookalike = {
  ...raid,
  name: 'lookalike',
  view: () => ({ mood: 'calm', phases: [], players: [null], moves: [], notableHits: [], lastHits: [] }),
}

/** Each action is the weight of a fish. One of 1,000 or more ends the derby. */
const derby = defineRules({
  name: 'derby',
  version: 1,
  config: z.object({ durationMs: z.int().default(600_000) }),
  action: z.int(),
  setup: () => ({ anglers: [] }),
  join: ({ anglers }, { id }) => void anglers.push({ id, casts: 0, points: 0 }),
  act({ anglers }, { index }, points, battle) {
    anglers[index].casts++
    anglers[index].points += points
    if (points >= 1000) battle.end('landed')
    return null
  },
  view: ({ anglers }) => ({ season: 2027, biteChance: 0.004, anglers }),
  outcome({ anglers }) {
    const ranking = anglers.map(({ id, points }) => ({ player: id, contribution: points }))
    ranking.sort((a, b) => b.contribution - a.contribution)
    return { winner: ranking[0]?.player ?? null, winningTeam: null, ranking }
  },
})

/** Its HP falls by itself. */
const candle = defineRules({
  ...derby,
  name: 'candle',
  setup(battle) {
    battle.schedule(battle.nowMs + 1000, 'burn')
    return { anglers: [], hp: 100_000 }
  },
  timer(state, _timer, battle) {
    state.hp--
    battle.schedule(battle.nowMs + 1000, 'burn')
  },
  view: ({ hp }) => ({ name: 'Candle', hp, maxHp: 100_000 }),
})

/**
 * Two public nodes behind the example balancer, and two that want a ticket behind another. The stores and the
 * browser's network each pass through a proxy that can freeze them.
 */
export async function startSite() {
  const unpayable = new Set()
  const onGrant = ({ player }) => {
    if (unpayable.has(player)) throw new Error('not now')
  }
  const rules = [
    pinata,
    clanBoss,
    derby,
    candle,
    faultyRaid,
    lookalike,
    createRaid({ name: 'dragon-hunt', version: 1 }),
  ]
  const stores = await freshStores()
  const redis = await startProxy(stores.redisUrl)
  const shards = await Promise.all(stores.mysqlUrls.map((url) => startProxy(url)))
  const fleet = await startFleet({
    nodes: 2,
    stores: { redisUrl: redis.url, mysqlUrls: shards.map(({ url }) => url) },
    options: { publicSpectators: true, onGrant, rules },
  })
  const guarded = [
    await fleet.addNode({ publicSpectators: false, transport: 'ws' }),
    await fleet.addNode({ publicSpectators: false, transport: 'uws' }),
  ]
  const balancers = [await startHaproxy(fleet.nodes.slice(0, 2)), await startHaproxy(guarded)]
  const network = await startProxy(balancers[0].url)
  return {
    fleet,
    unpayable,
    url: network.url,
    guardedUrl: `${balancers[1].url}/`,
    guarded,
    links: { Redis: [redis], MySQL: shards, 'the network': [network] },
    async stop() {
      await Promise.all([network, ...balancers].map((part) => part.stop()))
      await fleet.stop()
      await Promise.all([redis, ...shards].map((proxy) => proxy.stop()))
    },
  }
}
