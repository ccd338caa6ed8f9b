import { readFile } from 'node:fs/promises'
import type { Page } from 'playwright-core'
import { expect } from 'vitest'
import { startHaproxy } from '../package/haproxy.js'
import { bell } from '../support/desk.js'
import { startFleet } from '../support/fleet.js'
import { test as base, lookAt, region, SIZES, sees, watchForFaults } from './screens.js'

/** Were it taken for HTML, the page would raise an alert or ask for an image, and either fails the test. */
export const MARKUP = '<img src=x onerror=alert(1)>'
export const FORMULA = '=HYPERLINK("x")'

/** Of each role's key. */
export const NAMES = { support: 'sam', operator: 'olga', admin: 'ada' }
/** The roles that may change battles, events, catalogs and items. */
export const CHANGERS = ['operator', 'admin']

/** Two nodes behind the example balancer, and a key for each role. Maintenance would upset the spectators' fleet. */
async function startOffice() {
  const unpayable = new Set()
  const onGrant = ({ player }) => {
    if (unpayable.has(player)) throw new Error(`not now ${MARKUP}`)
  }
  const fleet = await startFleet({ nodes: 2, options: { rules: [bell], onGrant, publicSpectators: true } })
  const balancer = await startHaproxy(fleet.nodes)
  const keys = {}
  for (const [role, name] of Object.entries(NAMES))
    keys[role] = (await fleet.api('POST', '/v1/staff-keys', { name, role })).body.key
  const stop = () => balancer.stop().then(fleet.stop)
  return { fleet, keys, unpayable, url: `${balancer.staff.url}/console`, playersUrl: balancer.url, stop }
}

/** One member of staff's tab. */
class Tab {
  readonly page: Page
  readonly #url: string

  constructor(page: Page, url: string) {
    this.page = page
    this.#url = url
  }

  get dialog() {
    return this.page.getByRole('dialog')
  }

  open(fields: Record<string, string>) {
    return this.page.goto(`${this.#url}#${new URLSearchParams(fields)}`)
  }

  async signIn(key: string) {
    await this.page.getByLabel('Staff key').fill(key)
    await this.press('Sign in')
  }

  /** In the dialog, if one is open. */
  async #scope() {
    return (await this.dialog.count()) > 0 ? this.dialog : this.page
  }

  async press(name: string) {
    await (await this.#scope()).getByRole('button', { name, exact: true }).click()
  }

  follow(name: string) {
    return this.page.getByRole('link', { name, exact: true }).first().click()
  }

  async fill(fields: Record<string, string>) {
    for (const [label, text] of Object.entries(fields))
      await (await this.#scope()).getByLabel(label, { exact: true }).fill(text)
  }

  upload(label: string, files: Record<string, string | Buffer>) {
    return this.page.getByLabel(label, { exact: true }).setInputFiles(
      Object.entries(files).map(([name, text]) => ({
        name,
        mimeType: 'text/csv',
        buffer: Buffer.from(text),
      })),
    )
  }

  /** Opens a change's dialog, fills it in, and waits until it shows this effect. */
  async prepare(button: string, fields: Record<string, string>, effect: string | RegExp) {
    await this.press(button)
    await this.dialog.waitFor()
    await this.fill({ Reason: 'a test', ...fields })
    await this.see('What will happen', effect)
  }

  /** Confirms with a double click, and checks that it sent one request. */
  async confirm() {
    const sent = []
    const note = (request) => request.headers()['idempotency-key'] && sent.push(request.url())
    this.page.on('request', note)
    await this.#doubleClick()
    await this.page.locator('dialog form').waitFor({ state: 'detached' })
    this.page.off('request', note)
    expect(sent).toHaveLength(1)
  }

  /** The server does it, and the reply never comes. */
  async loseReply() {
    const isChange = (request) => request.headers()['idempotency-key']
    await this.page.route('**/v1/**', (route) =>
      isChange(route.request()) ? route.fetch().then(() => route.abort()) : route.continue(),
    )
    await this.#doubleClick()
    await sees(this.dialog.getByRole('alert')).toMatch('This may or may not have been done.')
    await this.page.unrouteAll({ behavior: 'wait' })
  }

  /** Both clicks come before the page can disable the button. */
  async #doubleClick() {
    await this.page.locator('dialog [type=submit]:enabled').evaluate((button: HTMLElement) => {
      button.click()
      button.click()
    })
  }

  /** `where` is a panel's title, or `main`. */
  see(where: string, expected: string | RegExp) {
    return sees(where === 'main' ? this.page.getByRole('main') : region(this.page, where)).toMatch(expected)
  }

  async buttons() {
    await this.#untilLoaded()
    return [...new Set(await this.page.locator('main button').allTextContents())]
  }

  async download(name: string, where = this.page.getByRole('main')) {
    const [file] = await Promise.all([
      this.page.waitForEvent('download'),
      where.getByRole('button', { name }).click(),
    ])
    return readFile(await file.path(), 'utf8')
  }

  async look(state: string) {
    await this.#untilLoaded()
    for (const size of ['phone', 'desktop']) {
      await this.page.setViewportSize(SIZES[size])
      await lookAt(this.page, `console-${state}.${size}`)
    }
  }

  #untilLoaded() {
    return expect.poll(() => this.page.locator('[aria-busy]').count()).toBe(0)
  }
}

export const test = base.extend<{
  office: Awaited<ReturnType<typeof startOffice>>
  staff: { expectsFailedRequests: boolean; tab(role?: string, place?: Record<string, string>): Promise<Tab> }
}>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  async office({}, use) {
    const office = await startOffice()
    await use(office)
    await office.stop()
  },
  async staff({ office, browser }, use) {
    const context = await browser.newContext({
      viewport: SIZES.desktop,
      reducedMotion: 'reduce',
      timezoneId: 'Asia/Tokyo',
    })
    const staff = {
      faults: [],
      expectsFailedRequests: false,
      /** Signed in, if it has a role. */
      async tab(role = undefined, place = {}) {
        const tab = new Tab(await context.newPage(), office.url)
        watchForFaults(tab.page, staff)
        await tab.open(role ? { ...place, key: office.keys[role] } : place)
        await tab.page.getByRole('heading').first().waitFor()
        if (role) await tab.page.getByRole('navigation').waitFor()
        return tab
      },
    }
    await use(staff)
    await context.close()
    expect(staff.faults).toEqual([])
  },
})
