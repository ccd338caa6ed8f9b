import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { StampClock } from '../../src/battle/log/stamp-clock.js'
import { withClockOff } from '../support/clock.js'
import { bell, parkedBattle } from '../support/desk.js'
import { ATTACK, flatRaid, startFleet } from '../support/fleet.js'
import { REDIS_TIMES, startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

const HOUR_MS = 3_600_000
const STOPPED_MS = 1000
const ROUNDING_MS = 10

async function markedAsParked() {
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

/** A node that has just written a log writes on for a while by its own estimate of the time. */
async function replaceNode(fleet) {
  await fleet.nodes.pop().close()
  await fleet.addNode()
}

async function expectTimeToRunOn(fleet, id, beganAt) {
  await replaceNode(fleet)
  const ann = await fleet.player(id, 'ann')
  const timeOfHit = () => ann.act(ATTACK).then(async () => (await fleet.battle(id)).clock.timeMs)
  const firstMs = await timeOfHit()
  expect(firstMs).toBeLessThanOrEqual(Date.now() - beganAt - STOPPED_MS + ROUNDING_MS)
  await expect.poll(timeOfHit).toBeGreaterThan(firstMs)
}

test.each([
  ['ahead', HOUR_MS],
  ['behind', -HOUR_MS],
])(
  'a node whose clock is an hour %s unparks a battle, whose time runs on from the parking',
  async (_, byMs) => {
    const { fleet, id, beganAt } = await markedAsParked()
    await sleep(STOPPED_MS)
    await withClockOff(byMs, async () => {
      await fleet.tables.queueJob(id, 'unpark', { needs: 'raid 1' })
      await fleet.tables.untilNoJobs(['unpark'], id)
    })
    await expectTimeToRunOn(fleet, id, beganAt)
  },
)

test('a node whose clock is an hour behind leaves a battle parked while its timer fails', async () => {
  const fleet = await startFleet({ options: { rules: [bell] } })
  onTestFinished(() => fleet.stop())
  await withClockOff(-HOUR_MS, async () => {
    const id = await parkedBattle(fleet)
    const jobs = () => fleet.tables.jobs(['unpark'], id)
    await expect.poll(jobs).toMatchObject([{ last_error: 'the bell is jammed' }])
  })
  expect(fleet.logs.filter(({ msg }) => msg.includes('folds again'))).toEqual([])
})

test('a node whose clock is an hour ahead voids a battle at the true time', async () => {
  const { fleet, id } = await markedAsParked()
  const voiding = () => fleet.api('POST', `/v1/battles/${id}/void`, { reason: 'no mend' })
  expect((await withClockOff(HOUR_MS, voiding)).status).toBe(200)
  const [{ verdict }] = await fleet.everywhere('SELECT verdict FROM lasthit_outcomes')
  expect(JSON.parse(verdict).end.stamp).toBeLessThanOrEqual(Date.now())
})

test.each([
  ['a node’s', 'behind', -HOUR_MS, 0],
  ['Redis’s', 'behind', 0, -HOUR_MS],
  ['Redis’s', 'ahead', 0, HOUR_MS],
])(
  'a pause is left out of battle time, though %s clock is an hour %s at the resume',
  async (_, __, nodeMs, redisMs) => {
    const stores = await freshStores()
    const redis = await startProxy(stores.redisUrl)
    const fleet = await startFleet({ stores: { ...stores, redisUrl: redis.url } })
    onTestFinished(() => fleet.stop().finally(redis.stop))
    const beganAt = Date.now()
    const id = await fleet.create(flatRaid({ hp: 1e9 }))
    const order = (kind) => fleet.api('POST', `/v1/battles/${id}/${kind}`, { reason: 'a break' })
    await order('pause')
    await replaceNode(fleet)
    await sleep(STOPPED_MS)

    redis.rewriteReplies((reply) => reply.replace(REDIS_TIMES, (time) => `${Number(time) + redisMs}`))
    expect((await withClockOff(nodeMs, () => order('resume'))).status).toBe(200)
    redis.rewriteReplies()
    await expectTimeToRunOn(fleet, id, beganAt)
  },
)

test('a stamp that Redis gave before its clock was put back is replaced', () => {
  const clock = new StampClock(Date.now)
  clock.setTo(Date.now(), performance.now())
  expect(clock.believable(Date.now() + HOUR_MS)).toBeLessThanOrEqual(Date.now() + ROUNDING_MS)
})

test('a reply of Redis that was held up keeps its stamps', () => {
  const clock = new StampClock(Date.now)
  const redisTime = Date.now() - 10_000
  clock.setTo(redisTime, performance.now() - 10_000)
  expect(clock.believable(redisTime - 500)).toBe(redisTime - 500)
})
