import { Redis } from 'ioredis'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { insertOutcome, readVerdict } from '../../src/battle/closing/outcome-rows.js'
import type { Stack } from '../../src/cli/stack/index.js'
import { voidVerdict } from '../../src/engine/verdict.js'
import { reshard } from '../../src/index.js'
import { findBattles } from '../../src/ops/explain/search.js'
import { idOn, openShards } from '../guilds/support.js'
import { fleetWithSpares, movingId } from '../reshard/support.js'
import { bounty, endBounty } from '../support/bounty.js'
import { type Fleet, startFleet, uniqueId } from '../support/fleet.js'
import { privateStores } from '../support/stores.js'

const PACKET_BYTES = 1024 * 1024
const unpayable = new Set<string>()
const options = {
  rules: [bounty],
  onGrant({ player }) {
    if (unpayable.has(player)) throw new Error('not now')
  },
}

let stores: Stack
let fleet: Fleet
beforeAll(async () => {
  stores = await privateStores({ shards: 2 })
  fleet = await startFleet({ stores, options, nodes: 0 })
  await stores.mysqlServers[0].admin(`SET GLOBAL max_allowed_packet = ${PACKET_BYTES}`)
  await Promise.all([fleet.addNode(), fleet.addNode()])
})
afterAll(async () => {
  await fleet?.stop()
  await stores?.stop()
})

const paidInFull = (battle, on = fleet) => on.tables.untilPaid(battle)

test.each([
  ['many players', Array.from({ length: 60 }, (_, n) => `p${n}`), 200],
  ['one player', ['hoarder'], 20_000],
])('ends and pays rewards to %s that are over max_allowed_packet', async (_, payees, items) => {
  const redis = new Redis(stores.redisUrl)
  onTestFinished(() => redis.disconnect())
  let longest = 0
  await redis.psubscribe('*')
  redis.on('pmessage', (_, __, message) => {
    longest = Math.max(longest, message.length)
  })
  const battle = await fleet.create({ rules: 'bounty', config: { payees, items } })
  const elsewhere = await fleet.join(battle, payees[0], { node: 1 })
  await (await fleet.join(battle, 'hunter')).act(1)

  expect((await elsewhere.next('granted')).items).toHaveLength(items)
  await paidInFull(battle)
  expect(await fleet.ledgerOf(battle)).toHaveLength(payees.length * items)
  expect(longest).toBeLessThan(10_000)
  expect(await fleet.breaches()).toEqual([])
})

test('ends with a state and a view over max_allowed_packet, and says once that it has no checkpoint', async () => {
  const battle = await endBounty(fleet, { payees: ['ann'], viewChars: 300_000 })
  await paidInFull(battle)
  expect((await fleet.battle(battle, 1)).state.story === '🗡'.repeat(300_000)).toBe(true)
  await expect
    .poll(() => fleet.logs.filter((line) => line.battle === battle && line.level >= 40))
    .toMatchObject([{ err: { message: expect.stringMatching(/checkpoint.*max_allowed_packet/) } }])
  expect(await fleet.breaches()).toEqual([])
})

test('rivals with different large verdicts leave one of them whole', async () => {
  const shards = openShards(stores.mysqlUrls)
  onTestFinished(() => shards.close())
  const id = uniqueId()
  const rivals = ['a', 'b'].map((letter) => ({ ...voidVerdict({}), state: letter.repeat(PACKET_BYTES) }))
  const results = await Promise.allSettled(rivals.map((one) => insertOutcome(shards.of(id), id, one, false)))
  const winners = rivals.filter((_, index) => results[index].status === 'fulfilled')
  const { state } = await readVerdict(shards.of(id), id)
  expect(winners.map((winner) => winner.state === state)).toEqual([true])
})

test('explain finds an unpaid player whose name is cut between two parts', async () => {
  const player = uniqueId('p').padEnd(100, 'x')
  unpayable.add(player)
  const offsetIn = async (battle) => {
    await expect.poll(async () => (await fleet.battle(battle)).status).toBe('ended')
    const query = 'SELECT verdict FROM lasthit_outcomes WHERE battle_id = ?'
    return (await fleet.everywhere(query, [battle]))[0].verdict.indexOf(player)
  }
  const offset = await offsetIn(await endBounty(fleet, { payees: [player] }))
  const battle = await endBounty(fleet, {
    payees: [player],
    viewChars: Math.round((256 * 1024 - offset - 50) / 4),
  })
  await offsetIn(battle)
  const holding = 'SELECT LOCATE(?, body) AS at FROM lasthit_outcome_parts WHERE battle_id = ?'
  expect(await fleet.everywhere(holding, [player, battle])).toMatchObject([{ at: 0 }, { at: 0 }])

  const { body } = await fleet.api('GET', `/v1/players/${player}/explain`)
  expect(body.battles).toContainEqual(expect.objectContaining({ battle, verdict: 'pending' }))
  unpayable.clear()
})

test('explain finds an unpaid player before the battle is marked as ended', async () => {
  const player = uniqueId('p')
  unpayable.add(player)
  const battle = await fleet.create({ rules: 'bounty', config: { payees: [player] } })
  await fleet.everywhere('RENAME TABLE lasthit_listings TO away')
  try {
    const hunter = await fleet.join(battle, 'hunter')
    await hunter.act(1)
    await hunter.next('ended')
    const { body } = await fleet.api('GET', `/v1/players/${player}/explain`)
    expect(body.battles).toMatchObject([{ battle, verdict: 'pending' }])
  } finally {
    unpayable.clear()
    await fleet.everywhere('RENAME TABLE away TO lasthit_listings')
  }
})

test('explain finds a battle that pays the player in the middle of the search', async () => {
  const [player, id] = [idOn(fleet, 1), idOn(fleet, 0)]
  const shards = openShards(fleet.settings.mysqlUrls)
  onTestFinished(() => shards.close())
  unpayable.add(player)
  await fleet.create({ rules: 'bounty', config: { payees: [player] } }, { id })
  await (await fleet.join(id, 'hunter')).act(1)
  await expect.poll(() => fleet.tables.jobs(['pay'], id)).toMatchObject([{ failed_at: expect.any(Number) }])

  const paid = paidInFull(id)
  const slowToAnswer = { around: (shard, ask) => (shard.index === 0 ? paid.then(ask) : ask()) }
  const found = findBattles(shards, slowToAnswer, { player, at: Date.now(), withinMs: 600_000, limit: 5 })
  unpayable.clear()
  expect(await found).toEqual([id])
})

test('parts move with their battle to a new shard, and the audit notices a lost one', async () => {
  const { fleet: small, stores: all, grown } = await fleetWithSpares({ nodes: 1, options })
  const request = { rules: 'bounty', config: { payees: ['ann'], viewChars: 100_000 } }
  const battle = await small.create(request, { id: movingId('b', 0) })
  await (await small.join(battle, 'hunter')).act(1)
  await paidInFull(battle, small)
  await small.stop()
  await reshard(grown, { action: 'apply' })

  const large = await startFleet({ stores: all, options, nodes: 0 })
  expect(await large.everywhere('SELECT part FROM lasthit_outcome_parts')).toMatchObject([
    { shard: 2 },
    { shard: 2 },
  ])
  expect(await large.breaches()).toEqual([])
  await large.sql(2, 'DELETE FROM lasthit_outcome_parts WHERE part = 1')
  expect(await large.breaches()).toContainEqual(expect.stringContaining('parts are missing or changed'))
})

test('a shard that keeps refusing the outcome is asked less and less often', async () => {
  const own = await startFleet({ options })
  onTestFinished(own.stop)
  await own.everywhere('RENAME TABLE lasthit_outcome_parts TO away')
  const battle = await endBounty(own, { payees: ['ann'], viewChars: 100_000 })
  const tries = () => own.logs.filter(({ level }) => level >= 50).map(({ time }) => new Date(time).getTime())
  await expect.poll(() => tries().length).toBeGreaterThanOrEqual(4)
  expect(tries()[3] - tries()[2]).toBeGreaterThan(1000)

  await own.everywhere('RENAME TABLE away TO lasthit_outcome_parts')
  await paidInFull(battle, own)
})
