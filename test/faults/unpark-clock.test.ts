import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { ATTACK, flatRaid, startFleet } from '../support/fleet.js'

const HOUR_MS = 3_600_000
const PARKED_MS = 1000
const ROUNDING_MS = 10

async function parkedBattle() {
  const fleet = await startFleet()
  onTestFinished(() => fleet.stop())
  const beganAt = Date.now()
  const id = await fleet.create(flatRaid({ hp: 1e9 }))
  // It has the battle loaded, and would go on writing.
  await fleet.nodes.pop().close()
  await fleet.tables.markParked(id)
  await fleet.addNode()
  return { fleet, id, beganAt }
}

async function withClockOff(byMs, work) {
  const realNow = Date.now
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => realNow() + byMs)
  await work().finally(() => clock.mockRestore())
}

test.each([
  ['ahead', HOUR_MS],
  ['behind', -HOUR_MS],
])(
  'a node whose clock is an hour %s unparks a battle, whose time runs on from the parking',
  async (_, byMs) => {
    const { fleet, id, beganAt } = await parkedBattle()
    await sleep(PARKED_MS)
    await withClockOff(byMs, async () => {
      await fleet.tables.queueJob(id, 'unpark', { needs: 'raid 1' })
      await fleet.tables.untilNoJobs(['unpark'], id)
    })

    const ann = await fleet.player(id, 'ann')
    const timeOfHit = () => ann.act(ATTACK).then(async () => (await fleet.battle(id)).clock.timeMs)
    const firstMs = await timeOfHit()
    expect(firstMs).toBeLessThanOrEqual(Date.now() - beganAt - PARKED_MS + ROUNDING_MS)
    await expect.poll(timeOfHit).toBeGreaterThan(firstMs)
  },
)

test('a node whose clock is an hour ahead voids a battle at the true time', async () => {
  const { fleet, id } = await parkedBattle()
  await withClockOff(HOUR_MS, () => fleet.api('POST', `/v1/battles/${id}/void`, { reason: 'no mend' }))
  const [{ verdict }] = await fleet.everywhere('SELECT verdict FROM lasthit_outcomes')
  expect(JSON.parse(verdict).end.stamp).toBeLessThanOrEqual(Date.now())
})
