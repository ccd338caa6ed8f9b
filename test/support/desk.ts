// What the tests of the support tools share.
import { vi } from 'vitest'
import { z } from 'zod'
import { defineRules, refuse } from '../../src/rules/index.js'
import { type Fleet, GEM, startFleet, uniqueId } from './fleet.js'
import { startProxy } from './proxy.js'
import { freshStores } from './stores.js'

/** A studio's own mode: the first to ring wins. `jam` sets a timer that throws, which parks the battle. */
export const bell = defineRules({
  name: 'bell',
  version: 1,
  config: z.object({ durationMs: z.int().default(600_000) }),
  action: z.enum(['ring', 'wave', 'shout', 'jam']),
  setup: () => ({ ringer: null }),
  act(state, player, action, battle) {
    if (action === 'shout') return refuse('too_loud', 'Not in here.')
    if (action === 'jam') battle.schedule(battle.nowMs + 1, 'jam')
    if (action !== 'ring') return null
    state.ringer = player.id
    battle.end('rung')
    return null
  },
  timer() {
    throw new Error('the bell is jammed')
  },
  view: (state) => state,
  outcome: ({ ringer }) => ({ winner: ringer, winningTeam: null, ranking: [] }),
  rewards: ({ ringer }) => (ringer === null ? [] : [{ player: ringer, tier: 'ringer', items: [GEM] }]),
})

export async function parkedBattle(fleet: Fleet, { player = uniqueId('p'), id = uniqueId() } = {}) {
  await fleet.create({ rules: 'bell' }, { id })
  const socket = await fleet.join(id, player)
  await socket.act(1, 'jam')
  await socket.closed
  await until(async () => (await rowOf(fleet, id)).status === 'parked')
  return id
}

/** A fleet that reaches its second shard through a proxy. `direct` is the settings that go round it. */
export async function startBreakableFleet({ nodes = 1, options = {} } = {}) {
  const direct = await freshStores()
  const proxy = await startProxy(direct.mysqlUrls[1])
  const stores = { ...direct, mysqlUrls: [direct.mysqlUrls[0], proxy.url] }
  const fleet = await startFleet({ nodes, stores, options: { rules: [bell], ...options } })
  const stop = () => fleet.stop().then(proxy.stop)
  return { ...fleet, proxy, stop }
}

export function idOn(fleet: Fleet, shard: number, prefix = 'b') {
  for (;;) {
    const id = uniqueId(prefix)
    if (fleet.shardOf(id) === shard) return id
  }
}

/** Sets up a short battle, and again with a longer one until a second of it is left, as on a slow machine. */
export async function wellBeforeDeadline<T>(setUp: (durationMs: number) => Promise<T>) {
  for (let durationMs = 2000; ; durationMs *= 2) {
    const startedAt = Date.now()
    const made = await setUp(durationMs)
    if (Date.now() - startedAt < durationMs - 1000) return { ...made, durationMs }
  }
}

/** The battle's row, with its outcome's row if it has one. */
export async function rowOf(fleet: Fleet, id: string) {
  const query = 'SELECT * FROM lasthit_battles LEFT JOIN lasthit_outcomes ON battle_id = id WHERE id = ?'
  return (await fleet.sql(fleet.shardOf(id), query, [id]))[0]
}

export function paidInFull(fleet: Fleet, id: string) {
  return fleet.tables.untilPaid(id)
}

/** Unlike `expect.poll`, it may be used in concurrent tests. */
export function until(done: () => unknown) {
  return vi.waitUntil(done, { timeout: 30_000, interval: 50 })
}

/** The value of one series, such as `lasthit_sockets{role="player"}`, or 0 if it is not there. */
export async function metric(fleet: Fleet, series: string, node = 0) {
  const lines = (await (await fetch(`${fleet.urlOf(node)}/metrics`)).text()).split('\n')
  return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length) ?? 0)
}
