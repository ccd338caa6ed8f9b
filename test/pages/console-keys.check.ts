import { expect } from 'vitest'
import { MARKUP, test } from './console.js'
import { sees } from './screens.js'

test('the console is under the strict policy, off the players’ port, and not in the spectators’ download', async ({
  office: { url, playersUrl },
}) => {
  const page = await fetch(`${url}/`)
  expect([page.status, page.url]).toEqual([200, url])
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/)
  for (const path of ['/console', '/console/app.js'])
    expect((await fetch(playersUrl + path)).status).toBe(404)
  expect(await (await fetch(`${url}/app.js`)).text()).toContain('staff-log')
  expect(await (await fetch(`${playersUrl}/dashboard.js`)).text()).not.toContain('staff-log')
})

test('an admin makes a key that is shown once, and revoking it signs its holder out', async ({ staff }) => {
  const admin = await staff.tab('admin')
  await admin.follow('Staff keys')
  await admin.prepare('Make a key', { Name: MARKUP }, 'change nothing')
  await admin.dialog.getByLabel('Role').selectOption('operator')
  await admin.see('What will happen', 'change battles')
  await admin.confirm()
  const key = await admin.dialog.locator('code').textContent()
  await admin.look('new-key')
  await admin.press('I have copied it')
  await admin.see('Newest first', `${MARKUP}Operator`)
  expect(await admin.page.content()).not.toContain(key)

  staff.expectsFailedRequests = true
  const tab = await staff.tab(undefined, { view: 'keys' })
  for (const wrong of [`“${key}”`, key.slice(0, -1)]) {
    await tab.signIn(wrong)
    await sees(tab.page.getByRole('alert')).toMatch('This key is not valid')
  }
  await tab.look('sign-in')
  await tab.signIn(key)
  await sees(tab.page.getByRole('banner')).toMatch(`Staff log${MARKUP}operator`)
  await tab.see('main', /^Players/)
  await tab.follow('Health')

  await admin.prepare(`Revoke ${MARKUP}`, {}, 'stops working')
  await admin.confirm()
  await sees(tab.page.getByRole('alert')).toMatch('it has been revoked')
  await admin.see('Newest first', /Revoked.*by ada/)
  await admin.look('keys')
  await admin.open({ view: 'log', outcome: 'refused', actor: MARKUP })
  await admin.see('Newest first', 'refusedUnauthorized')

  await admin.press('Sign out')
  await admin.page.reload()
  await admin.page.getByLabel('Staff key').waitFor()
})
