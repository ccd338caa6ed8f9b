import { expect } from 'vitest'
import { duel, order, staged, stagedRaid } from '../spectating/support.js'
import { ATTACK, flatRaid } from '../support/fleet.js'
import { ago, region, sees, test, unreadable } from './screens.js'

const MARKUP = '<img src=x onerror=alert(1)>'
const main = (page) => page.getByRole('main')
const title = (page) => page.getByRole('heading', { level: 1 })

async function tabTo(page, locator) {
  await locator.waitFor()
  for (let presses = 0; presses < 40; presses++) {
    await page.keyboard.press('Tab')
    if (await locator.evaluate((element) => element === document.activeElement)) return
  }
  throw new Error(`Tab never reaches ${locator}`)
}

test('goes from an empty lobby to a raid by keyboard, and watches it to the reward and its reversal', async ({
  site: { fleet, unpayable },
  screens,
}) => {
  await screens.open()
  await screens.see(main, 'No battle is being fought')
  await screens.look('lobby-empty')
  const phases = [{ name: 'Enraged', hpPercent: 60 }]
  const id = await fleet.create({ ...flatRaid({ name: 'Fafnir', phases }), event: 'spring' })
  await screens.each(async (page) => {
    await tabTo(page, page.getByRole('link', { name: /Live.*Fafnir/ }))
    await page.keyboard.press('Enter')
  })
  await screens.see('Boss', '1,000 / 1,000')
  await screens.see((page) => page.getByRole('timer'), /^Time left9:\d\d$/)
  await screens.look('raid-empty')

  const sakura = await fleet.player(id, 'sakura', { attack: 300, claims: { name: 'さくら' } })
  const mallory = await fleet.player(id, 'mallory', { attack: 200, claims: { name: MARKUP } })
  await sakura.act(ATTACK)
  await mallory.act(ATTACK)
  await screens.see('Boss', /50%.*500 \/ 1,000.*Phase 2: Enraged/)
  await screens.see('Contribution', `1さくら3002${MARKUP}200`)
  await screens.see('Notable hits', '300さくら')
  await screens.each((page) => page.getByRole('img', { name: /^Damage per second: \d/ }).waitFor())
  await screens.look('raid-live')

  unpayable.add('mallory')
  await sakura.act(ATTACK)
  await mallory.act(ATTACK)
  await screens.see('Rewards', `0 of 1 paid${MARKUP}100 gemPending`)
  await screens.look('raid-won')
  unpayable.clear()
  await screens.see('Rewards', `1 of 1 paid${MARKUP}100 gemPaid`)
  expect(await fleet.ledgerOf(id)).toMatchObject([{ player: 'mallory', item: 'gem', amount: 100 }])
  await screens.see('Outcome', `${MARKUP} wins`)
  await screens.each(async (page) => {
    const hits = await region(page, 'Last hits').locator('tbody td:not(:first-child)').allTextContents()
    expect(hits.join(' ')).toBe(
      `さくら 300 1,000 700 ${MARKUP} 200 700 500 さくら 300 500 200 ${MARKUP} 200 200 0`,
    )
    expect(await page.locator('main img').count()).toBe(0)
  })

  await fleet.api('PUT', '/v1/players/mallory/ledger/1/reversal', { reason: 'cheated' })
  await screens.see('Rewards', `0 of 1 paid, 1 reversed${MARKUP}100 gemReversed`)
  await screens.look('raid-reversed')

  await screens.each((page) => page.getByRole('link', { name: 'All battles' }).click())
  await screens.see('Recently ended', `${MARKUP} wins`)
  await screens.see('Event ranking', `1さくら6002${MARKUP}400`)
  await screens.each(async (page) => expect(await page.locator('main img').count()).toBe(0))
})

test('a war of 50 against 50 shows every name and 13-digit scores in full, and its ending after a lost connection', async ({
  site: { fleet, links },
  screens,
}) => {
  const names = ['Alexandria the Bold', 'xX_DragonSlayer_Xx', '桜井さくら', 'Bartholomew', 'Kit']
  const teams = ['紅蓮', 'Azure'].map((id, side) => ({
    id,
    players: Array.from({ length: 50 }, (_, seat) => `${'ab'[side]}${seat}`),
  }))
  const joins = teams
    .flatMap(({ players }) => players.slice(1, 48))
    .map((player, link) => ['join', player, link, { name: `${names[link % 5]} ${link}` }])
  const id = await staged(fleet, { ...duel({ name: 'Siege', hp: 9e12, knockOutMs: 600_000 }), teams }, [
    [0, joins],
  ])
  const ace = await fleet.player(id, 'a0', { attack: 4.5e12, claims: { name: 'W'.repeat(100) } })
  const rival = await fleet.player(id, 'b0', { attack: 1_234_567_890_123 })
  await rival.act(ATTACK)
  await ace.act(ATTACK)
  await ace.act({ type: 'attack', target: 'b0' })
  await screens.open('search=siege')
  await screens.see('Live battles', /紅蓮Score 4,500,000,001,000HP 87%AzureScore 1,234,567,890,123HP 50%/)
  await screens.each(async (page) => expect(await unreadable(page.locator('.health > *'))).toEqual([]))
  await screens.look('lobby-war')

  await screens.open(`battle=${id}`)
  await screens.see('紅蓮', 'Score4,500,000,001,000Leads by 3,265,432,110,877')
  await screens.see('Azure', /b0Knocked out, 0 of 1,000 HP.*b49Offline/)
  await screens.look('war-live')
  await screens.each(async (page) => {
    expect(await page.locator('.fighter .name').count()).toBe(100)
    expect(
      await unreadable(page.locator('.fighter .name, .guild dd, .guild-crystal *, .total, .notable b')),
    ).toEqual([])
    const [crystal, figures] = await Promise.all(
      ['.guild-crystal', '.figures'].map((part) => region(page, '紅蓮').locator(part).boundingBox()),
    )
    expect(crystal.x + crystal.width <= figures.x || crystal.y + crystal.height <= figures.y).toBe(true)
  })

  screens.expectsFailedRequests = true
  const [network] = links['the network']
  network.refuse()
  await screens.see((page) => page.getByRole('status'), 'Reconnecting')
  await screens.see((page) => page.getByRole('alert'), 'catch up by itself')
  await ace.act(ATTACK).finally(network.resume)
  await screens.see('Outcome', `紅蓮 wins${'W'.repeat(100)} landed the last hit.`)
  await screens.see('Rewards', '1 of 1 paid')
  await screens.each(async (page) =>
    expect(await unreadable(page.locator('.last-hits td:not(.wide-only)'))).toEqual([]),
  )
  await screens.look('war-won')
})

test('a page opened in mid-battle has the chart from the start', async ({ site: { fleet }, screens }) => {
  const hits = Array.from({ length: 20 }, (_, index) => [
    1000 * (index + 1),
    [['act', 'ann', 1, index + 1, ATTACK]],
  ])
  const id = await staged(fleet, { ...flatRaid({ hp: 10_000 }), startsAt: ago(25_000) }, [
    [0, [['join', 'ann', 1, {}]]],
    ...hits,
  ])
  await screens.open(`battle=${id}`)
  await screens.see('Damage per second', /Peak 100.*0:000:0\d/)
  await screens.look('raid-latecomer')
})

test('the wall passes over empty and paused battles, leaves one that is paused, and stays for an ending', async ({
  site: { fleet },
  screens,
}) => {
  const create = (name, more = {}) => fleet.create({ ...flatRaid({ name }), ...more })
  const [first, second] = [
    await create('First', { startsAt: ago(9000) }),
    await create('Second', { startsAt: ago(9000) }),
  ]
  const paused = await create('Paused')
  await fleet.player(paused, 'pat')
  await order(fleet, paused, 'pause')
  await Promise.all(Array.from({ length: 24 }, () => create('Empty')))
  await screens.open('follow')
  await screens.see(main, 'Leave wall mode')
  await screens.look('wall-waiting')

  await (await fleet.player(first, 'ann')).act(ATTACK)
  await screens.see(title, 'First')
  await screens.look('wall-fight')
  const bob = await fleet.player(second, 'bob', { attack: 1000 })
  await order(fleet, first, 'pause')
  await screens.see(title, 'Second')
  await order(fleet, first, 'resume')
  await bob.act(ATTACK)
  await screens.see('Outcome', 'bob wins')
  await screens.see(title, 'First')
})

test('the wall leaves a battle whose HP only a timer lowers, for one in which a player acts', async ({
  site: { fleet },
  screens,
}) => {
  const [candle, raid] = [
    await fleet.create({ rules: 'candle' }),
    await fleet.create(flatRaid({ name: 'Fought' })),
  ]
  await fleet.player(candle, 'idler')
  await screens.open('follow')
  await screens.see(title, 'Candle')
  await (await fleet.player(raid, 'ann')).act(ATTACK)
  await screens.see(title, 'Fought')
})

test('says what is wrong with an unknown battle, a parked one, a void one and a pruned replay', async ({
  site: { fleet },
  screens,
}) => {
  await screens.open('battle=nowhere')
  await screens.see(main, 'No such battle')
  await screens.open(`battle=${'x'.repeat(200)}`)
  await screens.see(main, 'This address is wrongCheck that all of the link was copied.')
  await screens.look('bad-address')

  const parked = await fleet.create({ ...flatRaid({ counter: { afterMs: 100 } }), rules: 'faulty' })
  const ann = await fleet.join(parked, 'ann')
  await screens.open(`battle=${parked}`)
  await screens.see('Contribution', 'ann')
  await ann.act(1)
  await screens.see((page) => page.locator('.badge'), 'On hold')
  await screens.look('parked-while-watching')
  await screens.each((page) => page.reload())
  await screens.see(main, 'This battle is on hold')
  await screens.look('parked')
  await order(fleet, parked, 'void')
  await screens.see('Outcome', 'Declared void')
  await screens.each((page) => sees(page.getByRole('timer')).toBe(''))
  await screens.look('void')

  screens.expectsFailedRequests = true
  const pruned = await stagedRaid(fleet, { hits: 2 })
  await fleet.tables.retireLog(pruned)
  await screens.open(`battle=${pruned}&replay`)
  await screens.see((page) => page.getByRole('alert'), 'log has been pruned')
  await screens.look('replay-pruned')
})
