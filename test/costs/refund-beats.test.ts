import { afterAll, beforeAll, expect, test } from 'vitest'
import { Holds } from '../../src/battle/costs/holds.js'
import { voidVerdict } from '../../src/engine/verdict.js'
import { openShards } from '../guilds/support.js'
import { idOn } from '../support/desk.js'
import { type Fleet, startFleet } from '../support/fleet.js'

// No node runs, so only a refund counts beats.
let fleet: Fleet
let shards: ReturnType<typeof openShards>
beforeAll(async () => {
  fleet = await startFleet({ nodes: 0 })
  shards = openShards(fleet.settings.mysqlUrls)
})
afterAll(() => shards.close())

const beats = () => Promise.all([0, 1].map(async (shard) => (await fleet.tables.pulse(shard)).beat))

/** A hold of a player on shard 1 in a battle on shard 0, and each shard's beat as of every posting. */
async function takeHold() {
  const seen = []
  const onGrant = async () => void seen.push(await beats())
  const holds = new Holds({ shards, onGrant, externalItems: ['bp'], queue: undefined, isOverFor: undefined })
  const hold = await holds.take({
    ...{ player: idOn(fleet, 1, 'p'), battle: idOn(fleet, 0), purpose: 'join', reason: 'join' },
    ...{ items: [{ item: 'bp', amount: 3 }], needs: 'raid 1' },
  })
  return { holds, hold, seen }
}

test('a refused hold is returned only once the loss of the refusal would be noticed', async () => {
  const { holds, hold, seen } = await takeHold()
  await holds.giveBack(hold)
  const [atCost, atRefund] = seen
  expect(atRefund[0]).toBeGreaterThan(atCost[0])
})

test('the loss of an outcome would be noticed before its refunds, and that of a refund before its job ends', async () => {
  const { holds, hold, seen } = await takeHold()
  await holds.settleBy(voidVerdict(undefined), [hold.player], hold.battle)
  const [atCost, atRefund] = seen
  expect(atRefund[0]).toBeGreaterThan(atCost[0])
  expect((await beats())[1]).toBeGreaterThan(atRefund[1])
})
