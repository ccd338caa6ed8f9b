import { expect } from 'vitest'
import { duel, order, staged } from '../spectating/support.js'
import { ATTACK, flatRaid } from '../support/fleet.js'
import { ago, region, sees, test, unreadable } from './screens.js'

const main = (page) => page.getByRole('main')

test('among 66 battles a friend who is 25th of 40 is found and followed, and Back returns to the same place', async ({
  site: { fleet },
  screens,
}) => {
  const id = await fleet.create({
    ...flatRaid({ name: 'Tiamat', hp: 1e6 }),
    startsAt: ago(60_000),
    event: 'autumn',
  })
  await Promise.all(
    Array.from({ length: 64 }, (_, index) => fleet.create(flatRaid({ name: `Slime ${index}` }))),
  )
  await fleet.create(duel())
  await Promise.all(
    Array.from({ length: 40 }, async (_, index) => {
      const name = index === 24 ? 'Hanako' : `Raider ${index + 1}`
      await (await fleet.join(id, `u-${index}`, { attack: 1000 - index, claims: { name } })).act(1)
    }),
  )
  await screens.open('page=2')
  await screens.each(async (page) => {
    const card = region(page, 'Live battles').getByRole('link').nth(20)
    await card.scrollIntoViewIfNeeded()
    const scrolled = () => page.evaluate(() => scrollY)
    for (const back of [() => page.goBack(), () => page.getByRole('link', { name: 'All battles' }).click()]) {
      // In one step, since the list is live and the page may scroll with it until the click.
      const place = await card.evaluate((link: HTMLElement) => {
        const leftAt = scrollY
        link.click()
        return leftAt
      })
      expect(place).toBeGreaterThan(500)
      await region(page, 'Boss').waitFor()
      await back()
      await expect.poll(scrolled).toBe(place)
      expect(page.url()).toContain('#page=2')
    }
  })
  await screens.look('lobby-full')

  await screens.each((page) => page.getByRole('searchbox').pressSequentially('hana'))
  await screens.see('Live battles', /^LiveRaidautumnTiamat.*Hanako is in this battle/)
  await screens.look('lobby-search')
  await screens.each((page) => page.getByRole('link', { name: /Tiamat/ }).click())
  await screens.see('Following', /Hanako.*Rank25 of 40Contribution976/)
  await screens.look('raid-following')
  await screens.each((page) => page.reload())
  await screens.see('Contribution', '10Raider 1099125Hanako976')
  await screens.each(async (page) => {
    await page.goBack()
    await expect.poll(() => page.getByLabel('Search battles').inputValue()).toBe('hana')
    await page.getByLabel('Search by').selectOption('guild')
  })
  await screens.see(main, 'Nothing found')
  await screens.look('lobby-nothing-found')
})

test('a page past the last says so, and leads back', async ({ screens }) => {
  await screens.open('page=11')
  await screens.see(main, 'Nothing on this page')
  await screens.look('lobby-page-11')
  await screens.each((page) => page.getByRole('link', { name: '1', exact: true }).click())
  await screens.see(main, 'No battle is being fought')
})

test('in a raid of 1,000 every name, rank and contribution can be seen', async ({
  site: { fleet },
  screens,
}) => {
  const commands = Array.from({ length: 1000 }, (_, index) => [
    ['join', `u-${index}`, index, { name: `Raider ${index + 1}`, stats: { attack: 2000 - index } }],
    ['act', `u-${index}`, index, 1, ATTACK],
  ])
  const id = await staged(fleet, flatRaid({ hp: 1e7, maxPlayers: 1000 }), [[0, commands.flat()]])
  await screens.open(`battle=${id}`)
  await screens.each(async (page) => {
    const ranking = region(page, 'Contribution')
    await ranking.getByText('Show all 1,000').click()
    await sees(ranking.locator('li').last()).toBe('1000Raider 10001,001')
    expect(await ranking.locator('li').count()).toBe(1000)
    await ranking.locator('input').fill('raider 777')
    await ranking.getByText('Raider 777').click()
    await sees(region(page, 'Following')).toContain('Rank777 of 1,000Contribution1,224')
    expect(page.url()).toContain('player=u-776')
  })
  await screens.look('raid-of-1000')
})

test('both examples name and rank their players, with no work by the rules', async ({
  site: { fleet },
  screens,
}) => {
  const examples = [
    ['pinata', { toughness: 100 }, { type: 'swing' }],
    ['clan-boss', { bosses: [{ name: 'Wyvern', hp: 500 }], laps: 1 }, { type: 'attack', boss: 0 }],
  ] as const
  for (const [rules, config, action] of examples) {
    const id = await fleet.create({ rules, config, startsAt: ago(2000) })
    const strike = async (player, name, power) => {
      const striker = await fleet.player(id, player, { claims: { name, stats: { power, attack: power } } })
      await striker.act(action)
    }
    await strike('u-10040', 'Kit', 10)
    await strike('u-10041', 'Lena', 20)
    await screens.open(`battle=${id}`)
    await screens.see('Ranking', '1Lena202Kit10')
    await screens.each((page) => page.getByRole('img', { name: /^(Cracks|HP): \d/ }).waitFor())
    await screens.look(`${rules}-live`)
    await strike('u-10042', 'Mio', 1000)
    await screens.see('Outcome', 'Mio wins')
    await screens.see('Ranking', '1Mio1,0002Lena203Kit10')
    await screens.look(`${rules}-won`)
    await screens.open(`battle=${id}&replay&t=999999`)
    await screens.see('Outcome', 'Mio wins')
    await screens.open(`search=${id}`)
    await screens.see('Recently ended', 'Mio wins')
  }
})

test('a studio’s own rules stay readable with a long name, 60 players, a small number and a year', async ({
  site: { fleet },
  screens,
}) => {
  const commands = Array.from({ length: 59 }, (_, index) => [
    ['join', `u-${index}`, index, { name: index === 58 ? 'W'.repeat(100) : `Angler ${index}` }],
    ['act', `u-${index}`, index, 1, index],
  ])
  const id = await staged(fleet, { rules: 'derby' }, [[0, commands.flat()]])
  await screens.open(`battle=${id}`)
  await screens.see('Figures', 'Season2027Bite chance0.004')
  await screens.see('Ranking', /By points1W{100}582Angler 5757/)
  await (await fleet.player(id, 'u-last', { claims: { name: 'Latecomer' } })).act(1000)
  await screens.see('Outcome', 'Latecomer wins')
  await screens.see('Anglers', '#PlayerCastsPoints1Latecomer11000')
  await screens.each(async (page) => expect(await unreadable(page.locator('td, .total, .name'))).toEqual([]))
  await screens.each(async (page) => {
    const tops = []
    for (const name of ['Outcome', 'Figures', 'Ranking', 'Anglers'])
      tops.push((await region(page, name).boundingBox()).y)
    expect(tops).toEqual(tops.toSorted((a, b) => a - b))
  })
  await screens.look('own-rules')

  const renamed = await fleet.create({ ...flatRaid(), rules: 'dragon-hunt' })
  await screens.open(`battle=${renamed}`)
  await screens.see('Boss', '1,000 / 1,000')
  const lookalike = await fleet.create({ ...flatRaid(), rules: 'lookalike' })
  await screens.open(`battle=${lookalike}`)
  await screens.see('Figures', 'Moodcalm')
  await order(fleet, lookalike, 'cancel')
  await screens.see('Outcome', 'Cancelled')
})
