// No node runs here, so only a test counts beats.
import { expect, onTestFinished, test, vi } from 'vitest'
import { checkLogEnds } from '../../src/battle/log/log-ends.js'
import { SegmentWriter } from '../../src/battle/log/segment-writer.js'
import { Coordinator } from '../../src/features/guilds/xa/coordinator.js'
import { withShards } from '../../src/offline.js'
import { Metrics } from '../../src/runtime/metrics.js'
import { beatUpdate } from '../../src/store/timeline/pulse-row.js'
import { TRUST_MS } from '../../src/store/timeline/timeline.js'
import { openShards } from '../guilds/support.js'
import { startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'
import { load, recovered } from './support.js'

/** Shards that have each counted a beat, on a connection that stays open, and a clock that only the test moves. */
async function setUp(count = 1) {
  const fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: count }) })
  const [shards, metrics] = [openShards(fleet.settings.mysqlUrls), new Metrics()]
  vi.useFakeTimers({ toFake: ['performance'] })
  onTestFinished(() => {
    vi.useRealTimers()
    metrics.stop()
    return shards.close()
  })
  for (const { timeline } of shards.all) await timeline.secure()
  const [first, second] = shards.all
  const change = (changes) => fleet.tables.setPulse(0, changes)
  return { fleet, first, second, change, writer: new SegmentWriter(first, metrics) }
}

test.for([
  ['a beat', ({ first }) => first.timeline.secure()],
  ['a transaction', ({ first }) => first.transaction(async () => {})],
  ['an outcome', ({ first }) => first.use((db) => checkLogEnds(db, first, [{ battleId: 'b', position: 1 }]))],
  ['a segment', ({ writer }) => writer.append('b', 1, '{}')],
])(
  '%s on an open connection finds that the counter went back, and closes the shard to all',
  async ([, write]) => {
    const parts = await setUp()
    await parts.change('beat = beat - 1')
    vi.advanceTimersByTime(TRUST_MS + 1)
    await expect(write(parts)).rejects.toThrow('went back in time: its counter')
    expect((await parts.fleet.tables.pulse(0)).behind).toContain('its counter')
  },
)

test('a shard that another node has closed takes no beat, and then no use until it is recovered', async () => {
  const { first, change } = await setUp()
  await first.use(async (db) => {
    await change(`behind = 'another node says so'`)
    await expect(first.timeline.secureOn(db)).rejects.toThrow('another node says so')
  }, 60_000)
  vi.advanceTimersByTime(60_000)
  await expect(first.ping()).rejects.toThrow('another node says so')
})

test.for(['DROP TABLE', 'DELETE FROM'])(
  'a shard takes no transaction after a dump’s %s on its counter’s table',
  async (statement) => {
    const { fleet, first } = await setUp()
    await fleet.tables.damage(`${statement} lasthit_0_pulse`)
    await expect(first.transaction(async () => {})).rejects.toThrow('is being restored')
  },
)

test('no dump begins to load under an open transaction, or under either half of a change of guild', async () => {
  const { fleet, first, second } = await setUp(2)
  const drop = 'SET lock_wait_timeout = 1; DROP TABLE lasthit_0_pulse'
  const refuses = ({ index }) =>
    expect(load(fleet.settings.mysqlUrls[index], drop)).rejects.toThrow('Lock wait timeout')
  await first.transaction(() => refuses(first))
  await new Coordinator().commit({
    first: { shard: first, run: async () => true },
    second: { shard: second, run: () => Promise.all([first, second].map(refuses)) },
  })
})

test('a beat that is made while the counter is read closes no shard', async () => {
  const { first } = await setUp()
  const beatsMeanwhile = {
    transformQuery: ({ node }) => node,
    transformResult: ({ result }) => first.timeline.secure().then(() => result),
  }
  await first.use((db) => first.timeline.check(db.withPlugin(beatsMeanwhile)), 60_000)
  expect(first.timeline.refusal).toBeNull()
})

test('a shard that hangs is passed over as a witness, before a use of another shard would time out', async () => {
  const { settings } = await startFleet({ nodes: 0 })
  const proxy = await startProxy(settings.mysqlUrls[1])
  const shards = openShards([settings.mysqlUrls[0], proxy.url])
  onTestFinished(() => proxy.stop().then(() => shards.close()))
  proxy.blackhole()
  const timedOut = shards.all[1].ping().catch(() => 'timed out')
  const asked = shards.witnesses.ask(0, 'any').then(() => 'asked')
  expect(await Promise.race([timedOut, asked])).toBe('asked')
})

test('a pulse carries what was known a pulse ago, and never lowers what a shard remembers', async () => {
  const { fleet, first, second } = await setUp(2)
  const pulse = async () => {
    await second.use((db) => second.timeline.beatWithin(db, beatUpdate(db)))
    return (await fleet.tables.pulse(1)).seen[0]
  }
  const { beat } = await fleet.tables.pulse(0)
  expect(await pulse()).toBe(beat)
  await first.timeline.secure()
  expect([await pulse(), await pulse()]).toEqual([beat, beat + 1])
  await second.use((db) => second.timeline.secureOn(db, [0, 0]))
  expect((await fleet.tables.pulse(1)).seen[0]).toBe(beat + 1)
})

test('after a failover, a segment that was folded a moment ago is looked for before the next is added', async () => {
  const { first, change, writer } = await setUp()
  vi.advanceTimersByTime(1)
  const foldedAt = performance.now()
  vi.advanceTimersByTime(1)
  await change(`name = 'as on another server'`)
  await first.timeline.secure()
  await expect(writer.append('b', 5, '{}', foldedAt)).rejects.toThrow('lacks segment 4')
})

test('a node that slept through a recovery neither closes the shard again nor adds to the logs that it had folded', async () => {
  const { fleet, first, change, writer } = await setUp()
  const foldedAt = performance.now()
  await change(`behind = 'a test says so'`)
  await recovered(fleet)
  vi.advanceTimersByTime(TRUST_MS + 1)
  await expect(writer.append('b', 5, '{}', foldedAt)).rejects.toThrow('has been recovered since')

  await change(`behind = 'a test says so again'`)
  await recovered(fleet)
  // On a connection of its own, the node would first read the shard's new name.
  const closing = withShards(fleet.settings, ({ all }) => all[0].use((db) => first.timeline.close(db, 'old')))
  await expect(closing).rejects.toThrow('went back in time: old')
  expect((await fleet.tables.pulse(0)).behind).toBeNull()
})
