import { expect } from 'vitest'
import { duel, staged, stagedRaid, untilEnded } from '../spectating/support.js'
import { ATTACK, flatRaid } from '../support/fleet.js'
import { region, sees, test } from './screens.js'

const click = (name) => (page) => page.getByRole('button', { name, exact: true }).click()
const join = (player, name = player) => ['join', player, 1, { name }]
const hit = (player, seq) => ['act', player, 1, seq, ATTACK]
const give = (kind, more = {}) => ['order', kind, 1, { kind, reason: 'a test', ...more }]

test('scrubs a replay by keyboard, and plays it faster to its end', async ({ site: { fleet }, screens }) => {
  await screens.open(`battle=${await stagedRaid(fleet, { hits: 40 })}`)
  await screens.each(async (page) => {
    await page.getByRole('img', { name: 'Damage per second: 100, at 0:40' }).waitFor()
    await page.getByRole('link', { name: 'Watch the replay' }).click()
    const [slider, boss] = [page.getByRole('slider'), region(page, 'Boss')]
    await slider.press('End')
    await sees(region(page, 'Outcome')).toContain('ann wins')
    await slider.press('Home')
    await sees(boss).toContain('Boss HP4,000 / 4,000')
    expect(await region(page, 'Outcome').count()).toBe(0)
    await slider.fill('100')
    await sees(boss).toContain('Boss HP2,000 / 4,000')
    await slider.press('ArrowLeft')
    await sees(boss).toContain('Boss HP2,100 / 4,000')
  })
  await screens.look('replay-raid')
  await screens.each(click('16×'))
  await screens.each(click('Play'))
  await screens.see('Boss', 'Boss HP0 / 4,000')
  await screens.look('replay-end')
})

test('ten quick hits show at once, and not at the next entry of the log', async ({
  site: { fleet },
  screens,
}) => {
  const burst = Array.from({ length: 10 }, (_, index) => [1000 + 5 * index, [hit('ann', index + 1)]])
  const later = Array.from({ length: 60 }, (_, index) => [500_000 + index, [hit('ann', index + 11)]])
  const id = await staged(fleet, flatRaid({ hp: 7000 }), [[0, [join('ann')]], ...burst, ...later])
  await untilEnded(fleet, id)
  await screens.open(`battle=${id}&replay&t=1100`)
  await screens.see('Boss', 'Boss HP6,000 / 7,000')
})

test('steps hit by hit through a race in one millisecond, and its link opens at the same hit', async ({
  site: { fleet },
  screens,
}) => {
  const opening = Array.from({ length: 12 }, (_, index) => [1000 * (index + 1), [hit('u-1', index + 1)]])
  const race = [hit('u-2', 1), hit('u-1', 13), hit('u-2', 2), hit('u-1', 14)]
  const id = await staged(fleet, flatRaid({ hp: 1500 }), [
    [0, [join('u-1', 'Ann'), join('u-2', 'Bob')]],
    ...opening,
    [20_000, race],
  ])
  await untilEnded(fleet, id)
  await screens.open(`battle=${id}&replay`)
  await screens.each(click('Ending'))
  for (let hp = 1000; hp > 200; hp -= 100) {
    await screens.see('Boss', `Boss HP${hp.toLocaleString('en')} /`)
    await screens.each(click('Step forward'))
  }
  const lastHit = (page) => region(page, 'Last hits').getByRole('row').last()
  await screens.see(lastHit, '0:20.000Bob100300200')
  await screens.each(async (page) => {
    await expect.poll(() => page.url()).toContain('t=20000')
    await page.reload()
  })
  await screens.see(lastHit, '0:20.000Bob100300200')
  await screens.each(click('Step forward'))
  await screens.see(lastHit, '0:20.000Ann100200100')
  await screens.look('replay-last-hits')
  await screens.each(click('Step forward'))
  await screens.see('Outcome', 'Bob wins')
})

test('a replay of a war that was extended shows the deadline of each moment', async ({
  site: { fleet },
  screens,
}) => {
  const id = await staged(fleet, duel(), [
    [0, [join('ann')]],
    [5000, [hit('ann', 1)]],
    [30_000, [give('extend', { byMs: 300_000 })]],
    [60_000, [give('cancel')]],
  ])
  await untilEnded(fleet, id)
  for (const [timeMs, left] of [
    [0, '10:00'],
    [29_000, '9:31'],
    [30_000, '14:30'],
  ]) {
    await screens.open(`battle=${id}&replay&t=${timeMs}`)
    await screens.see((page) => page.getByRole('timer'), `Time left${left}`)
  }
  await screens.look('replay-war')
})
