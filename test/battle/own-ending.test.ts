import { expect, onTestFinished, test } from 'vitest'
import { encodeNews } from '../../src/battle/news.js'
import { withRedis } from '../ledger/calls.js'
import { flatRaid, startFleet } from '../support/fleet.js'

const PARKED = { code: 'battle_parked', closeCode: 4502 }

/** A fleet, and a raid on it that Ann has won with her second hit. */
async function afterKill() {
  const fleet = await startFleet()
  onTestFinished(fleet.stop)
  const won = await fleet.create(flatRaid({ hp: 200 }))
  const ann = await fleet.join(won, 'ann')
  for (const seq of [1, 2]) await ann.act(seq)
  await fleet.tables.untilPaid(won)
  const [row] = await fleet.everywhere('SELECT verdict FROM lasthit_outcomes')
  return { fleet, won, verdict: JSON.parse(row.verdict) }
}

test('a node tells its players of no outcome at which its own fold has not ended', async () => {
  const { fleet, verdict } = await afterKill()
  const open = await fleet.create()
  const bob = await fleet.join(open, 'bob')
  for (const seq of [1, 2, 3, 4]) await bob.act(seq)
  const channel = (await fleet.tables.redisKey(open, 'inbox')).replace('inbox', 'news')
  const publish = (redis) => redis.publish(channel, encodeNews({ type: 'closed', verdict }))
  await expect.poll(() => withRedis(fleet.settings.redisUrl, publish)).toBe(1)
  expect(await bob.refusal()).toEqual(PARKED)
  expect(bob.all('ended')).toEqual([])
})

test('a battle whose log stops short of its outcome is not played again', async () => {
  const { fleet, won, verdict } = await afterKill()
  await fleet.stop()
  await fleet.tables.damage('DELETE FROM lasthit_checkpoints')
  await fleet.tables.damage('DELETE FROM lasthit_segments WHERE position >= ?', [verdict.end.position])
  const segments = () => fleet.everywhere('SELECT position FROM lasthit_segments')
  const left = await segments()
  const bob = await fleet.knock(won, 'bob', { node: await fleet.addNode() })
  expect(await bob.refusal()).toEqual(PARKED)
  expect(await segments()).toEqual(left)
})
