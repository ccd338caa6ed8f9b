import { expect } from 'vitest'
import { spectatorTicket, stagedRaid } from '../spectating/support.js'
import { test } from './screens.js'

const alert = (page) => page.getByRole('alert')
const title = (page) => page.getByRole('heading', { level: 1 })
const changeTicket = (page) => page.getByRole('link', { name: 'Use another ticket' }).click()
const typeIn = (ticket) => async (page) => {
  await page.getByLabel('Spectator ticket').fill(ticket)
  await page.keyboard.press('Enter')
}

test('the page is served under a strict policy on each transport', async ({ site: { guarded } }) => {
  for (const { url } of guarded) {
    const { headers } = await fetch(url)
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/)
    expect((await fetch(url, { headers: { 'if-none-match': headers.get('etag') } })).status).toBe(304)
  }
})

test('a damaged ticket gets a plain message on every page, and another can be typed in', async ({
  site: { fleet, guardedUrl },
  screens,
}) => {
  const [battle, ticket] = [await stagedRaid(fleet, { hits: 2 }), await spectatorTicket(fleet)]
  await screens.open('', guardedUrl)
  await screens.see((page) => page.getByRole('main'), 'This feed needs a ticket')
  await screens.look('ticket-wanted')
  for (const [wrong, message] of [
    [await fleet.ticket('ann'), "The ticket is not a spectator's."],
    [ticket.slice(0, 50), 'This is not a valid ticket.'],
  ]) {
    await screens.each(typeIn(wrong))
    await screens.see(alert, message)
  }
  const damaged = [
    [`${ticket.slice(0, 20)}…`, 'This ticket was cut short'],
    [`“${ticket}”`, 'with no quotation marks'],
    ['x'.repeat(20_000), 'too long to be a ticket'],
  ]
  for (const [fragment, heading] of [
    ['', 'Battles'],
    ['follow', 'Battles'],
    [`battle=${battle}`, 'Boss'],
    [`battle=${battle}&replay`, 'Boss'],
  ]) {
    await screens.open(`${fragment}&ticket=${ticket}`, guardedUrl)
    await screens.see(title, heading)
    await screens.each(changeTicket)
    for (const [wrong, message] of damaged) {
      await screens.each(typeIn(wrong))
      await screens.see(alert, message)
    }
    await screens.look('ticket-damaged')
    await screens.each(typeIn(ticket))
    await screens.see(title, heading)
  }
  await screens.each((page) => page.getByRole('slider').waitFor())
  await screens.look('replay-with-ticket')
})

test('a ticket for one battle leads there and leaves the address, and one for no battle leads back to the form', async ({
  site: { fleet, guardedUrl },
  screens,
}) => {
  await screens.open(`ticket=${await spectatorTicket(fleet, { battle: 'nowhere' })}`, guardedUrl)
  await screens.see((page) => page.getByRole('main'), 'No such battle')
  await screens.each(async (page) => expect(page.url()).not.toContain('ticket'))
  await screens.look('ticket-for-no-battle')
  await screens.each(changeTicket)
  await screens.each(typeIn(await spectatorTicket(fleet, { battle: await stagedRaid(fleet, { hits: 2 }) })))
  await screens.see('Outcome', 'ann wins')
  await screens.each((page) => page.getByRole('link', { name: 'Watch the replay' }).click())
  await screens.each((page) => page.getByRole('slider').waitFor())
})
