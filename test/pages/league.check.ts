import { expect } from 'vitest'
import { eventOn, FLAT_WAR, HOUR_MS, iso, makeGuilds } from '../events/support.js'
import { region, test } from './screens.js'
import { startSite } from './site.js'

test('the lobby shows the top of a large league, says that it is the top, and links to its wars', async ({
  screens,
  onTestFinished,
}) => {
  // Its own, since a league stays in the lobby after it has closed.
  const { fleet, url, stop } = await startSite()
  onTestFinished(stop)
  const rosters = Array.from({ length: 19 }, (_, n) => [`guild-${n}`, [`member-${n}`]])
  const guilds = await makeGuilds(fleet, Object.fromEntries(rosters))
  const rounds = [iso(Date.now()), iso(Date.now() + HOUR_MS)]
  const event = await eventOn(fleet).define({ league: { guilds, rounds, rosterLeadMs: 0, battle: FLAT_WAR } })
  const [{ battle, guilds: pair }] = (await event.round(1)).wars
  await screens.open('', url)
  await screens.see('League', /Round 2 starts in.*Top of 19 guilds.*Round 1, top pairings/)

  await (await fleet.join(battle, pair[0].replace('guild', 'member'))).act(1)
  await screens.see('League', `${pair[0]} beat ${pair[1]}`)
  await screens.look('lobby-league')
  await screens.each(async (page) => {
    const overhang = (table) => table.offsetWidth - table.parentElement.clientWidth
    expect(await page.getByRole('table', { name: 'League table' }).evaluate(overhang)).toBeLessThanOrEqual(0)
    await region(page, 'League').getByRole('link', { name: 'beat' }).click()
    await expect.poll(() => decodeURIComponent(page.url())).toContain(battle)
  })
})
