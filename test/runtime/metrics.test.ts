import { readFileSync } from 'node:fs'
import { Redis } from 'ioredis'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { idOn, metric, paidInFull, parkedBattle, startBreakableFleet, until } from '../support/desk.js'
import { flatRaid } from '../support/fleet.js'

let fleet: Awaited<ReturnType<typeof startBreakableFleet>>
let redis: Redis
let refusing = true

beforeAll(async () => {
  const onGrant = ({ player }) => {
    if (player === 'unpayable' && refusing) throw new Error('no')
  }
  fleet = await startBreakableFleet({ options: { onGrant } })
  redis = new Redis(fleet.settings.redisUrl)
})
afterAll(() => Promise.all([fleet.stop(), redis.quit()]))

const read = (series) => metric(fleet, `lasthit_${series}`)
const reaches = (series, value) => until(async () => (await read(series)) === value)
const rises = (series) => until(async () => (await read(series)) > 0)
const createOn = (shard, request = flatRaid()) => fleet.create(request, { id: idOn(fleet, shard) })

test('sockets, actions, acks and commits are counted as a player plays', async () => {
  const battle = await createOn(1)
  const socket = await fleet.join(battle, 'a')
  for (const seq of [1, 2, 3]) await socket.act(seq)
  expect(await read('sockets{role="player"}')).toBe(1)
  expect(await read('actions_total')).toBe(3)
  expect(await read('ack_seconds_count')).toBe(4)
  expect(await read('ack_seconds_sum')).toBeGreaterThan(0)
  expect(await read('commit_seconds_count{shard="1"}')).toBeGreaterThanOrEqual(4)
  expect(await read('commit_seconds_count{shard="0"}')).toBe(0)
  socket.close()
  await reaches('sockets{role="player"}', 0)
})

test('a mutex that is taken counts as a wait, and one that is lost as an expiry', async () => {
  const battle = await createOn(1)
  expect([await read('mutex_waits_total'), await read('mutex_expiries_total')]).toEqual([0, 0])
  await redis.set(await fleet.tables.redisKey(battle, 'mutex'), 'another node', 'PX', 60_000)
  await (await fleet.join(battle, 'a', { attack: 1000 })).act(1)
  await rises('mutex_waits_total')

  const held = fleet.proxy.hold(/insert into `lasthit_outcomes`/)
  await redis.del(await fleet.tables.redisKey(battle, 'mutex'))
  const { release } = await held
  await redis.del(await fleet.tables.redisKey(battle, 'mutex'))
  release()
  await reaches('mutex_expiries_total', 1)
  await paidInFull(fleet, battle)
})

test('a blocked event loop shows as lag', async () => {
  await read('event_loop_lag_seconds')
  // The monitor needs a sample on either side of the block.
  const sample = () => new Promise((resolve) => setTimeout(resolve, 60))
  await sample()
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300)
  await sample()
  expect(await read('event_loop_lag_seconds')).toBeGreaterThan(0.2)
})

describe.concurrent('what is stuck shows, and clears when it is seen to', () => {
  test('a parked battle', async () => {
    const battle = await parkedBattle(fleet, { id: idOn(fleet, 0) })
    await reaches('parked_battles{shard="0"}', 1)
    await fleet.api('POST', `/v1/battles/${battle}/void`, { reason: 'a test' })
    await reaches('parked_battles{shard="0"}', 0)
  })

  test('a battle whose rules no node has', async () => {
    const battle = await createOn(0)
    await fleet.tables.setNeeds(battle, 'raid 99')
    await fleet.tables.makeOverdue(battle)
    await reaches('overdue_battles{shard="0"}', 1)
    await fleet.tables.setNeeds(battle, 'raid 1')
    await reaches('overdue_battles{shard="0"}', 0)
  })

  test('a grant that fails', async () => {
    const battle = await createOn(1)
    await (await fleet.join(battle, 'unpayable', { attack: 1000 })).act(1)
    await rises('oldest_pending_grant_seconds{shard="1"}')
    expect(await read('grant_failures_total')).toBeGreaterThan(0)
    expect(fleet.logs).toContainEqual(expect.objectContaining({ level: 50, battle, player: 'unpayable' }))
    refusing = false
    await fleet.tables.retryNow('pay')
    await reaches('oldest_pending_grant_seconds{shard="1"}', 0)
  })
})

test('no label holds an ID, and the alert rules and the manual name only metrics that exist', async () => {
  const page = await (await fetch(`${fleet.urlOf(0)}/metrics`)).text()
  const labels = new Set([...page.matchAll(/[{,](\w+)="/g)].map((match) => match[1]))
  expect(['code', 'kind', 'le', 'result', 'role', 'shard']).toEqual(expect.arrayContaining([...labels]))
  for (const file of ['deploy/alerts.yml', 'docs/reference/metrics.md']) {
    const names = readFileSync(file, 'utf8').match(/lasthit_\w+/g)
    for (const name of names) expect(page).toContain(`# TYPE ${name.replace(/_bucket$/, '')} `)
  }
})
