import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest'
import { pinata } from '../../examples/first-rules/pinata.js'
import { createRaid, raid } from '../../src/rules/raid/raid.js'
import { duel, faultyRaid, knock, spectatorTicket, stagedRaid } from '../spectating/support.js'
import { launchBrowser } from '../support/browser.js'
import { ATTACK, type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { TRANSPORTS } from '../support/transports.js'

const MARKUP = '<img src=x onerror=alert(1)>'
const PHONE = { width: 360, height: 740 }
const lookalike = {
  ...raid,
  name: 'lookalike',
  view: () => ({ mood: 'calm', phases: [], players: [null], moves: [], notableHits: [], lastHits: [] }),
}

let fleet: Fleet
let browser: Awaited<ReturnType<typeof launchBrowser>>
const unpayable = new Set()
const pages = []
/** Uncaught errors, dialogs, breaches of the page's policy, and requests to anywhere else. */
const faults = []

beforeAll(async () => {
  const onGrant = ({ player }) => {
    if (unpayable.has(player)) throw new Error('not now')
  }
  const rules = [pinata, faultyRaid, lookalike, createRaid({ name: 'dragon-hunt', version: 1 })]
  fleet = await startFleet({ options: { publicSpectators: true, spectatorTickMs: 50, onGrant, rules } })
  // The first run downloads it.
  browser = await launchBrowser()
}, 600_000)
afterEach(async () => {
  await Promise.all(pages.splice(0).map((page) => page.close()))
  expect(faults.splice(0)).toEqual([])
})
afterAll(() => Promise.all([browser?.close(), fleet.stop()]))

async function open(fragment = '', { node = 0 as unknown, viewport = { width: 1280, height: 800 } } = {}) {
  const url = fleet.urlOf(node)
  const page = await browser.newPage({ viewport, reducedMotion: 'reduce' })
  pages.push(page)
  page.on('pageerror', (error) => faults.push(error))
  page.on('dialog', (dialog) => faults.push(dialog.message()))
  page.on(
    'console',
    (message) => /Content.Security|Trusted/i.test(message.text()) && faults.push(message.text()),
  )
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()))
  await page.goto(`${url}/#${fragment}`)
  return page
}

const region = (page, name) => page.getByRole('region', { name, exact: true })
const sees = (locator) => expect.poll(async () => (await locator.allTextContents()).join('\n'))
const sideways = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth)

async function tabTo(page, locator) {
  await locator.waitFor()
  for (let presses = 0; presses < 40; presses++) {
    await page.keyboard.press('Tab')
    if (await locator.evaluate((element) => element === document.activeElement)) return
  }
  throw new Error(`Tab never reaches ${locator}`)
}

test('goes from an empty lobby to a raid by keyboard, and watches it to the winner that the ledger has', async () => {
  const page = await open()
  await sees(page.getByRole('main')).toContain('No battle is being fought')
  const phases = [{ name: 'Enraged', hpPercent: 60 }]
  const id = await fleet.create({ ...flatRaid({ name: 'Fafnir', phases }), event: 'spring' })
  await tabTo(page, page.getByRole('link', { name: /Fafnir/ }))
  await page.keyboard.press('Enter')
  await sees(region(page, 'Boss')).toContain('1,000 / 1,000')
  await sees(page.getByRole('timer')).toMatch(/^Time left9:\d\d$/)

  const sakura = await fleet.player(id, 'sakura', { attack: 300, claims: { name: 'さくら' } })
  const mallory = await fleet.player(id, 'mallory', { attack: 200, claims: { name: MARKUP } })
  await sakura.act(ATTACK)
  await mallory.act(ATTACK)
  await sees(region(page, 'Boss')).toMatch(/50%.*500 \/ 1,000.*Phase 2: Enraged/)
  await sees(region(page, 'Contribution').getByRole('listitem')).toBe(`1さくら300\n2${MARKUP}200`)
  await sees(region(page, 'Notable hits')).toContain('300さくら')
  await page.getByRole('img', { name: /^Damage per second: \d/ }).waitFor()

  unpayable.add('mallory')
  await sakura.act(ATTACK)
  await mallory.act(ATTACK)
  await sees(region(page, 'Rewards')).toContain(`0 of 1 paid${MARKUP}100 gemPending`)
  unpayable.clear()
  await sees(region(page, 'Rewards')).toContain(`1 of 1 paid${MARKUP}100 gemPaid`)
  expect(await fleet.ledgerOf(id)).toMatchObject([{ player: 'mallory', item: 'gem', amount: 100 }])
  await sees(region(page, 'Outcome').getByRole('heading')).toBe(`${MARKUP} wins`)
  const hits = await region(page, 'Last hits').locator('tbody td:not(:first-child)').allTextContents()
  expect(hits.join(' ')).toBe(
    `さくら 300 1,000 700 ${MARKUP} 200 700 500 さくら 300 500 200 ${MARKUP} 200 200 0`,
  )
  expect(await page.locator('main img').count()).toBe(0)

  await page.getByRole('link', { name: 'All battles' }).click()
  await sees(region(page, 'Recently ended')).toContain(`${MARKUP} wins`)
  await sees(region(page, 'Event ranking').getByRole('listitem')).toBe(`1さくら600\n2${MARKUP}400`)
  expect(await page.locator('main img').count()).toBe(0)
})

test('watches a war of 50 against 50 on a phone, through a restart of the server, to the ledger’s winner', async () => {
  const teams = ['紅蓮', 'Azure'].map((id, side) => ({
    id,
    players: Array.from({ length: 50 }, (_, seat) => `${'ab'[side]}${seat}`),
  }))
  const id = await fleet.create({ ...duel({ hp: 5000, knockOutMs: 600_000 }), teams })
  const node = await fleet.addNode()
  const page = await open(`battle=${id}`, { node, viewport: PHONE })
  const [first, second] = [region(page, '紅蓮'), region(page, 'Azure')]
  const ace = await fleet.player(id, 'a0', { attack: 2500, claims: { name: 'W'.repeat(100) } })
  await fleet.player(id, 'b0')
  await ace.act({ type: 'attack', target: 'b0' })
  await sees(second.getByRole('listitem').first()).toBe('b0Knocked out, 0 of 1,000 HP')
  await sees(second.getByRole('listitem').last()).toContain('b49Offline')
  expect([await first.getByRole('listitem').count(), await second.getByRole('listitem').count()]).toEqual([
    50, 50,
  ])
  await page.getByRole('img', { name: /^紅蓮: 1,000, Azure: 0/ }).waitFor()

  await node.close()
  await sees(page.getByRole('status')).toBe('Reconnecting')
  await sees(page.getByRole('alert')).toContain('catch up by itself')
  await ace.act(ATTACK)
  await fleet.addNode({ port: node.port })
  await sees(page.getByRole('status')).toBe('Connected')
  await sees(second).toContain('Crystal 2,500 / 5,000')

  await ace.act(ATTACK)
  await sees(region(page, 'Rewards')).toContain('1 of 1 paid')
  expect(await fleet.ledgerOf(id)).toMatchObject([{ player: 'a0' }])
  await sees(region(page, 'Outcome')).toContain(`紅蓮 wins${'W'.repeat(100)} landed the last hit.`)
  expect(await sideways(page)).toBe(0)
})

test('scrubs a replay by keyboard, and plays it faster to its end', async () => {
  const id = await stagedRaid(fleet, { hits: 40 })
  const page = await open(`battle=${id}`, { viewport: PHONE })
  await page.getByRole('img', { name: 'Damage per second: 100, at 0:40' }).waitFor()
  await page.getByRole('link', { name: 'Watch the replay' }).click()
  const [slider, boss] = [page.getByRole('slider'), region(page, 'Boss')]
  await tabTo(page, slider)
  await page.keyboard.press('End')
  await sees(region(page, 'Outcome')).toContain('ann wins')
  await page.keyboard.press('Home')
  await sees(boss).toContain('Boss HP4,000 / 4,000')
  expect(await region(page, 'Outcome').count()).toBe(0)
  await slider.fill('100')
  await sees(boss).toContain('Boss HP2,000 / 4,000')
  await page.keyboard.press('ArrowLeft')
  await sees(boss).toContain('Boss HP2,100 / 4,000')
  expect(await sideways(page)).toBe(0)

  await page.getByRole('button', { name: '16×' }).click()
  await page.getByRole('button', { name: 'Play' }).click()
  await sees(boss).toContain('Boss HP0 / 4,000')
})

test('a studio’s own rules get figures, a chart and tables, and its renamed raid gets the raid’s view', async () => {
  const id = await fleet.create({ rules: 'pinata', config: { toughness: 10_000 } })
  const page = await open(`battle=${id}`)
  await sees(region(page, 'Figures')).toBe('Cracks0')
  for (const name of ['kit', MARKUP]) await (await fleet.player(id, name)).act({ type: 'swing' })
  await sees(region(page, 'Guests').getByRole('row')).toBe(`#NameDealt\n1kit10\n2${MARKUP}10`)
  await page.getByRole('img', { name: /^Cracks: \d/ }).waitFor()

  await page.goto(`${fleet.urlOf(0)}/#battle=${await fleet.create({ ...flatRaid(), rules: 'dragon-hunt' })}`)
  await sees(region(page, 'Boss')).toContain('1,000 / 1,000')
  await page.goto(`${fleet.urlOf(0)}/#battle=${await fleet.create({ ...flatRaid(), rules: 'lookalike' })}`)
  await sees(region(page, 'Figures')).toBe('Moodcalm')
})

test('wall mode finds a battle, stays though newer ones crowd it out of the lobby, and moves on after its ending', async () => {
  const own = await startFleet({ options: { publicSpectators: true } })
  try {
    const page = await open('follow', { node: own.nodes[0] })
    await page.clock.install()
    await page.reload()
    const id = await own.create(flatRaid({ name: 'First' }))
    await sees(page.getByRole('heading', { level: 1 })).toBe('First')
    await Promise.all(Array.from({ length: 24 }, () => own.create(flatRaid({ name: 'Second' }))))
    const lobby = await knock(own, '/v1/lobby')
    await lobby.next('lobby', ({ battles }) => battles.every((battle) => battle.id !== id))
    await lobby.next('lobby')
    await page.clock.runFor(10_000)
    expect(await page.getByRole('heading', { level: 1 }).textContent()).toBe('First')
    await (await own.player(id, 'ann', { attack: 1000 })).act(ATTACK)
    await sees(region(page, 'Outcome')).toContain('ann wins')
    await page.clock.runFor(10_000)
    await sees(page.getByRole('heading', { level: 1 })).toBe('Second')
  } finally {
    await own.stop()
  }
})

test('says what is wrong with an unknown battle, a parked one and a pruned replay', async () => {
  const page = await open('battle=nowhere')
  await sees(page.getByRole('main')).toContain('No such battle')

  const parked = await fleet.create({ ...flatRaid({ counter: { afterMs: 100 } }), rules: 'faulty' })
  await (await fleet.join(parked, 'ann')).act(1)
  await expect.poll(async () => (await fleet.battle(parked)).status).toBe('parked')
  await page.goto(`${fleet.urlOf(0)}/#battle=${parked}`)
  await sees(page.getByRole('main')).toContain('This battle is on hold')

  const pruned = await stagedRaid(fleet, { hits: 2 })
  await fleet.tables.retireLog(pruned)
  await page.goto(`${fleet.urlOf(0)}/#battle=${pruned}&replay`)
  await sees(page.getByRole('alert')).toContain('log has been pruned')
})

describe.each(TRANSPORTS)('a private feed on %s', (transport) => {
  test('is served under a strict policy, and takes a ticket typed in or from the address', async () => {
    const node = await fleet.addNode({ transport, publicSpectators: false })
    const { headers } = await fetch(node.url)
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/)
    expect((await fetch(node.url, { headers: { 'if-none-match': headers.get('etag') } })).status).toBe(304)

    const page = await open('', { node })
    const typeIn = async (ticket) => {
      await page.getByLabel('Spectator ticket').fill(ticket)
      await page.keyboard.press('Enter')
    }
    await typeIn(await fleet.ticket('ann'))
    await sees(page.getByRole('alert')).toBe("The ticket is not a spectator's.")
    await typeIn(await spectatorTicket(fleet))
    await sees(page.getByRole('heading', { level: 1 })).toBe('Battles')

    const battle = await stagedRaid(fleet, { hits: 2 })
    const other = await open(`ticket=${await spectatorTicket(fleet, { battle })}`, { node })
    await sees(region(other, 'Outcome')).toContain('ann wins')
    expect(other.url()).not.toContain('ticket')
    await other.getByRole('link', { name: 'Watch the replay' }).click()
    await other.getByRole('slider').waitFor()
  })
})
