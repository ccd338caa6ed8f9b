import { expect } from 'vitest'
import { duel, order } from '../spectating/support.js'
import { ATTACK, flatRaid } from '../support/fleet.js'
import { ago, region, sees, test, watchForFaults } from './screens.js'

const main = (page) => page.getByRole('main')
const timer = (page) => page.getByRole('timer')
const status = (page) => page.getByRole('status')
const badge = (page) => page.locator('.badge')

test.for(['MySQL', 'Redis', 'the network'])(
  'with %s frozen the page says that it waits, and its clock stops',
  async (link, { site: { fleet, links, url }, screens }) => {
    screens.expectsFailedRequests = true
    const id = await fleet.create(flatRaid({ name: 'Frozen' }))
    await screens.open(`battle=${id}`)
    await screens.see(badge, 'Live')
    const lobbies = new Map()
    await screens.each(async (page) => {
      const lobby = await page.context().browser().newPage({ viewport: page.viewportSize() })
      lobbies.set(page, lobby)
      watchForFaults(lobby, screens)
      await lobby.goto(`${url}#search=${id}`)
      await sees(badge(lobby)).toBe('Live')
    })

    for (const proxy of links[link]) proxy.blackhole()
    try {
      await screens.see(badge, 'Waiting')
      await screens.see(status, 'Waiting')
      await screens.see((page) => badge(lobbies.get(page)), 'Waiting')
      await screens.each(async (page) => {
        const stoppedAt = await timer(page).textContent()
        await page.waitForTimeout(1500)
        expect(await timer(page).textContent()).toBe(stoppedAt)
      })
      await screens.look(`waiting-for-${link}`)
    } finally {
      for (const proxy of links[link]) await proxy.resume()
      for (const lobby of lobbies.values()) await lobby.close()
    }
    await screens.see(status, 'Connected')
    // The page leaves the outage out of its clock before the log does, and by as much.
    const shown = []
    await screens.each(async (page) => {
      await sees(timer(page)).not.toBe(await timer(page).textContent())
      const [, minutes, seconds] = /(\d+):(\d+)/.exec(await timer(page).textContent())
      shown.push(Date.now() + 1000 * (60 * Number(minutes) + Number(seconds)))
    })
    const { clock } = await order(fleet, id, 'extend', { byMs: 1 })
    const endsAt = Date.now() + clock.deadlineMs - clock.timeMs
    for (const at of shown) expect(Math.abs(at - endsAt)).toBeLessThan(2500)
    await expect.poll(async () => (await fetch(`${url}readyz`)).ok).toBe(true)
  },
)

test('a war that is cancelled with no crystal hit lasted until then, on its page and in the lobby', async ({
  site: { fleet },
  screens,
}) => {
  const id = await fleet.create({ ...duel(), startsAt: ago(33_000) })
  await screens.open(`battle=${id}`)
  await screens.see(timer, /^Time left9:2\d$/)
  const { clock } = await order(fleet, id, 'cancel')
  const lasted = `0:${Math.floor(clock.timeMs / 1000)}`
  await screens.see('Outcome', 'Cancelled')
  await screens.see(timer, `Lasted${lasted}`)
  await screens.see((page) => page.locator('.chart-x'), new RegExp(`^0:00.*${lasted}$`))
  await screens.look('war-cancelled')
  await screens.open(`search=${id}`)
  await screens.see('Recently ended', lasted)
})

test('contribution ranks a kicked leader and two who tie as the outcome will', async ({
  site: { fleet },
  screens,
}) => {
  const id = await fleet.create(flatRaid())
  const [ann, bob, cheat] = [
    await fleet.player(id, 'ann'),
    await fleet.player(id, 'bob'),
    await fleet.player(id, 'cheat', { attack: 700 }),
  ]
  for (const player of [cheat, bob, ann]) await player.act(ATTACK)
  await screens.open(`battle=${id}`)
  await screens.see('Contribution', '1cheat7002bob1003ann100')
  await order(fleet, id, 'kick', { player: 'cheat' })
  await screens.see('Contribution', '1bob1002ann100–cheatRemoved')
  await screens.look('raid-kicked')
  await order(fleet, id, 'cancel')
  await screens.see('Outcome', 'Cancelled')
  await screens.see('Contribution', '1bob1002ann100–cheatRemoved')
  await fleet.tables.untilPaid(id)
  expect(await fleet.tables.placesIn(id)).toEqual(['bob', 'ann'])
})

test('a paused battle, and one paused before its start, read the same on a card as on the page', async ({
  site: { fleet },
  screens,
}) => {
  const running = await fleet.create({ ...flatRaid({ name: 'Halt one' }), startsAt: ago(10_000) })
  const early = await fleet.create({ ...flatRaid({ name: 'Halt two' }), startsAt: ago(-54_000) })
  const soon = await fleet.create({ ...flatRaid({ name: 'Halt three' }), startsAt: ago(-3_000_000) })
  const { clock } = await order(fleet, running, 'pause')
  await order(fleet, early, 'pause')
  const readings = [
    [running, 'paused', new RegExp(`^Paused.*Paused after0:${Math.floor(clock.timeMs / 1000)}`)],
    [early, 'paused-early', /^Paused.*PausedNot begun/],
    [soon, 'scheduled', /^Soon.*Starts in(49:\d\d|50:00)/],
  ] as const
  await screens.open('search=halt')
  for (const [id, , reading] of readings)
    await screens.see((page) => page.locator(`a[href="#battle=${id}"]`), reading)
  await screens.look('lobby-paused')
  for (const [id, state, reading] of readings) {
    await screens.open(`battle=${id}`)
    await screens.see((page) => page.locator('.heading'), reading)
    await screens.look(`raid-${state}`)
  }
})

test('rates, countdowns and leads go when a battle is paused or over', async ({
  site: { fleet },
  screens,
}) => {
  const raid = await fleet.create(
    flatRaid({ counter: { afterMs: 300_000 }, skills: { debuff: { durationMs: 300_000 } } }),
  )
  const war = await fleet.create(duel())
  await (await fleet.player(raid, 'ann')).act({ type: 'debuff' })
  for (const id of [raid, war]) await (await fleet.player(id, 'ann')).act(ATTACK)
  const passing = [
    [raid, /Debuffed \d.*Counter in \d.*Damage \/ s/],
    [war, /Leads by 100/],
  ] as const
  for (const [id, shown] of passing) {
    await screens.open(`battle=${id}`)
    for (const [kind, word] of [
      ['pause', 'Paused'],
      ['cancel', 'Ended'],
    ]) {
      await screens.see(main, shown)
      await order(fleet, id, kind)
      await screens.see(badge, word)
      await screens.each((page) =>
        sees(main(page)).not.toMatch(/Debuffed|Counter in|Damage \/ s|Leads by|Time left/),
      )
      if (kind === 'pause') await order(fleet, id, 'resume')
    }
  }
})

test('an old raid that ends after 75 newer ones is the first of those recently ended', async ({
  site: { fleet },
  screens,
}) => {
  const old = await fleet.create({ ...flatRaid({ name: 'Old one' }), startsAt: ago(60_000) })
  // On its shard, so that they are more than one shard's part of the list.
  const ids = Array.from({ length: 400 }, (_, index) => `${old}-${index}`)
  const newer = ids.filter((id) => fleet.shardOf(id) === fleet.shardOf(old)).slice(0, 75)
  await Promise.all(newer.map((id) => fleet.create(flatRaid(), { id })))
  await Promise.all(newer.map((id) => order(fleet, id, 'cancel')))
  await fleet.tables.untilNoJobs(['pay'])
  await (await fleet.player(old, 'u-1', { attack: 1000, claims: { name: 'Mio' } })).act(ATTACK)
  await screens.open()
  await screens.see(
    (page) => region(page, 'Recently ended').getByRole('listitem').first(),
    /^Old one.*Mio wins/,
  )
  await screens.look('lobby-ended')
})
