import { setTimeout as sleep } from 'node:timers/promises'
import { describe, test, vi } from 'vitest'
import { ErasureNews } from '../../src/battle/erasure/erasure-news.js'
import { OutageWatch } from '../../src/battle/log/outage-watch.js'
import { createLogger } from '../../src/runtime/log.js'
import { StoreHealth } from '../../src/store/health.js'
import { connectRedis } from '../../src/store/redis/connection.js'
import { openShards } from '../guilds/support.js'
import { until } from '../support/desk.js'
import { flatRaid, GEM, startFleet } from '../support/fleet.js'
import { runCli, spawnNode } from '../support/node-process.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'
import { explained, listed, order } from './brawl.js'

// These mostly wait.
vi.setConfig({ maxConcurrency: 12 })

/** An outage is noticed a moment after it begins, so this much of it may count as play. */
const SLACK_MS = 2000

/** A fleet with no nodes yet, and settings that lead a node to one of the stores through a proxy. */
async function setUp({ onTestFinished }, store) {
  const stores = await freshStores({ shards: 1 })
  const fleet = await startFleet({ nodes: 0, stores })
  const proxy = await startProxy(store === 'Redis' ? stores.redisUrl : stores.mysqlUrls[0])
  onTestFinished(() => proxy.resume().then(fleet.stop).then(proxy.stop))
  return { fleet, proxy, proxied: store === 'Redis' ? { redisUrl: proxy.url } : { mysqlUrls: [proxy.url] } }
}

/** Three raids with five seconds or more left. On a slow machine that takes another try, with longer ones. */
async function startShortRaids(fleet, durationMs = 7000) {
  const raid = flatRaid({ hp: 200, durationMs })
  const startedAt = Date.now()
  const [fought, extended, idle] = await Promise.all([1, 2, 3].map(() => fleet.create(raid)))
  const deadline = Date.now() + durationMs
  const [ann, bob, cat] = await Promise.all([
    fleet.join(fought, 'ann'),
    fleet.join(fought, 'bob', { node: 1 }),
    fleet.join(extended, 'cat', { node: 1 }),
  ])
  if (Date.now() - startedAt > durationMs - 5000) return startShortRaids(fleet, durationMs + 4000)
  return { durationMs, deadline, fought, extended, idle, ann, bob, cat }
}

/** Sends an order again after each 503, as an operator is told to. */
function insist(fleet, id, kind, body) {
  return until(async () => {
    const reply = await order(fleet, id, kind, body, { headers: { 'idempotency-key': kind } })
    return reply.status !== 503 && reply
  })
}

const endOf = async (fleet, id) => {
  await until(async () => (await listed(fleet, id)).status === 'ended')
  return Date.parse((await explained(fleet, id, 'ann')).evidence.record.end.at)
}

describe.concurrent('an outage', () => {
  test('of a node shows its players offline after 30 s, with nobody else connected', async (context) => {
    const { expect } = context
    const { fleet } = await setUp(context, 'Redis')
    await fleet.addNode()
    const doomed = await spawnNode(fleet.settings)
    context.onTestFinished(doomed.kill)
    const id = await fleet.create()
    await Promise.all(Array.from({ length: 15 }, (_, n) => fleet.join(id, `p${n}`, { node: doomed })))
    await until(async () => (await listed(fleet, id)).online === 15)
    await doomed.kill()
    await vi.waitUntil(async () => (await listed(fleet, id)).online === 0, { timeout: 60_000, interval: 250 })
    expect(await listed(fleet, id)).toMatchObject({ status: 'active', players: 15 })
  })

  test.for([
    ['Redis', 'blackhole'],
    ['Redis', 'refuse'],
    ['the shard', 'blackhole'],
    ['the shard', 'refuse'],
  ])('of %s (%s) across the deadline costs nobody anything', async ([store, fault], context) => {
    const { expect } = context
    const { fleet, proxy, proxied } = await setUp(context, store)
    await Promise.all([fleet.addNode(proxied), fleet.addNode(proxied)])
    const startsAt = new Date(Date.now() + 600_000).toISOString()
    const scheduled = await fleet.create({ ...flatRaid(), startsAt })
    const early = await fleet.join(scheduled, 'ann')
    const { durationMs, deadline, fought, extended, idle, ann, bob, cat } = await startShortRaids(fleet)

    await sleep(Math.max(0, deadline - 5000 - Date.now()))
    proxy[fault]()
    const downAt = Date.now()
    const first = ann.act(1)
    await sleep(1000)
    const [lethal, extension] = [ann.act(2), insist(fleet, extended, 'extend', { byMs: 60_000 })]
    await sleep(deadline + 1000 - Date.now())
    const outageMs = Date.now() - downAt
    await proxy.resume()

    expect([(await first).result?.damage, (await lethal).result?.damage], 'the hits').toEqual([100, 100])
    expect((await bob.next('ended')).outcome).toMatchObject({ reason: 'killed', winner: 'ann' })
    expect((await ann.next('granted')).items).toEqual([GEM])

    expect(await extension, 'the order').toMatchObject({ status: 200, body: { status: 'active' } })
    expect((await cat.act(1)).result.damage).toBe(100)
    const { clock } = await cat.next('clock', ({ clock }) => clock.deadlineMs === durationMs + 60_000)
    const ageMs = Date.now() - Date.parse((await fleet.battle(extended)).createdAt)
    expect(clock.timeMs).toBeLessThan(ageMs - outageMs + SLACK_MS)

    const idleMs = (await endOf(fleet, idle)) - Date.parse((await fleet.battle(idle)).createdAt)
    expect(idleMs, 'the idle battle').toBeGreaterThan(durationMs + outageMs - SLACK_MS)

    expect((await early.act(1)).error.code).toBe('not_started')
    expect((await fleet.battle(scheduled)).clock.timeMs, 'the lobby').toBeGreaterThan(
      downAt + outageMs - Date.parse(startsAt),
    )

    const { findings, evidence } = await explained(fleet, fought, 'bob')
    expect(findings.map(({ code }) => code)).toContain('outage')
    expect(evidence.record.outages).not.toEqual([])
    expect(await fleet.breaches()).toEqual([])
  })

  test.for([
    ['a gap in which no pulse failed or hung', false],
    ['one node’s failed pulses, while another’s get through', true],
  ])('of the whole shard is not made of %s', async ([, fails], context) => {
    const { expect, onTestFinished } = context
    const { fleet } = await setUp(context, 'the shard')
    const shards = openShards(fleet.settings.mysqlUrls)
    onTestFinished(() => shards.close())
    const lostRedis = await connectRedis(fleet.settings)
    lostRedis.disconnect()
    const health = new StoreHealth('a store', createLogger('silent'), () => {})
    const newWatch = () =>
      new OutageWatch(shards.all[0], lostRedis, { redis: health, mysql: health }, new ErasureNews())
    // On a slow machine a pulse does hang, and that takes another try.
    for (;;) {
      const watch = newWatch()
      if (fails) await expect(watch.pulse()).rejects.toThrow()
      await sleep(1600)
      const startedAt = Date.now()
      if (fails) await newWatch().refresh()
      await watch.refresh()
      if (Date.now() - startedAt < (fails ? 1000 : 350)) return expect(watch.after(startedAt - 1)).toEqual([])
    }
  })

  test('sets the clocks of clients right, and the command line names it', async (context) => {
    const { expect } = context
    const { fleet, proxy, proxied } = await setUp(context, 'the shard')
    await fleet.addNode(proxied)
    const id = await fleet.create()
    const ann = await fleet.join(id, 'ann')
    await ann.act(1)
    const clocks = ann.all('clock').length
    proxy.refuse()
    await sleep(5000)
    await proxy.resume()
    await ann.act(2)
    await until(() => ann.all('clock').length > clocks)
    const ageMs = Date.now() - Date.parse((await fleet.battle(id)).createdAt)
    expect(ann.all('clock').at(-1).clock).toMatchObject({ paused: false, deadlineMs: 600_000 })
    expect(ann.all('clock').at(-1).clock.timeMs).toBeLessThan(ageMs - 5000 + SLACK_MS)
    const { stdout } = await runCli(['explain', '--player', 'ann', '--battle', id], fleet.settings)
    expect(stdout).toMatch(/shard was away from/)
  })

  test.for(['Redis', 'the shard'])(
    'between one node and %s stops no clock while players on another play on',
    async (store, context) => {
      const { expect } = context
      const { fleet, proxy, proxied } = await setUp(context, store)
      await fleet.addNode()
      await fleet.addNode(proxied)
      const id = await fleet.create(flatRaid({ hp: 1_000_000 }))
      const [ann, bob] = [await fleet.join(id, 'ann'), await fleet.join(id, 'bob', { node: 1 })]
      let seq = 0
      const cutAt = Date.now()
      proxy.blackhole()
      const late = bob.act(1)
      // A busy machine holds up Ann's commits too, and that time is rightly left out.
      let heldUpMs = 0
      const playUntil = async (done) => {
        while (!done()) {
          const sentAt = Date.now()
          await Promise.all([ann.act(++seq), sleep(200)])
          if (Date.now() - sentAt > 400) heldUpMs += Date.now() - sentAt
        }
      }
      await playUntil(() => Date.now() > cutAt + 6000)
      await proxy.resume()
      await playUntil(() => bob.all('ack').length > 0)
      expect((await late).result.damage).toBe(100)
      void bob.act(2)
      await playUntil(() => bob.all('ack').length > 1)

      const { outages } = (await explained(fleet, id, 'ann')).evidence.record
      const lostMs = ({ from, to }) => Math.max(0, Date.parse(to) - Math.max(Date.parse(from), cutAt))
      expect(outages.reduce((sum, outage) => sum + lostMs(outage), 0)).toBeLessThan(heldUpMs + SLACK_MS)
    },
  )
})
