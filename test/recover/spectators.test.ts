import { expect, onTestFinished, test } from 'vitest'
import { fetchChart } from '../../src/client/index.js'
import { idOn } from '../ledger/calls.js'
import { flatRaid, startFleet } from '../support/fleet.js'
import { dump, grantStatus, hit, load, recovered, untilOpen } from './support.js'

test('a chart forgets the hits that a restore took back', async () => {
  const fleet = await startFleet({ options: { publicSpectators: true } })
  onTestFinished(() => fleet.stop())
  const [shard] = fleet.settings.mysqlUrls
  const battle = await fleet.create(flatRaid(), { id: idOn(fleet, 0) })
  const chartedHp = async () => (await fetchChart({ url: fleet.urlOf(0), battle })).at(-1).numbers.hp
  await hit(fleet, battle, ['ann'])
  const backup = await dump(shard)
  await hit(fleet, battle, ['bob', 'cat'])
  expect(await chartedHp()).toBe(700)

  await load(shard, backup)
  await expect.poll(() => grantStatus(fleet, 0)).toBe(503)
  await recovered(fleet)
  await untilOpen(fleet)
  expect(await chartedHp()).toBe(900)
})
