import { join } from 'node:path'
import type { Locator, Page } from 'playwright-core'
import { test as base, expect } from 'vitest'
import { order } from '../spectating/support.js'
import { launchBrowser } from '../support/browser.js'
import { startSite } from './site.js'

export const SIZES = { desktop: { width: 1280, height: 800 }, phone: { width: 390, height: 844 } }
/** What the browser itself logs for a request that fails, whatever the page makes of it. */
const FAILED_REQUEST = /^(Failed to load resource|WebSocket connection to)/

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true })
export const sees = (locator: Locator) =>
  expect.poll(async () => (await locator.allTextContents()).join('\n'))
export const ago = (ms: number) => new Date(Date.now() - ms).toISOString()

/** The text of those elements that is cut off, or sticks out of its panel. A name of 100 letters may be cut. */
export function unreadable(locator: Locator) {
  return locator.evaluateAll((elements) =>
    elements
      .filter((element) => {
        const [box, panel] = [element, element.closest('.panel, .card')].map((one) =>
          one.getBoundingClientRect(),
        )
        const hidden = [
          element.scrollWidth - element.clientWidth,
          element.scrollHeight - element.clientHeight,
        ]
        const isCut = element.clientWidth > 0 && (hidden[0] > 1 || hidden[1] > 8)
        return isCut || box.right > panel.right || box.left < panel.left
      })
      .map((element) => element.textContent)
      .filter((text) => text.length < 100),
  )
}

/** Notes errors in the page's console, alerts, and requests to other hosts. */
export function watchForFaults(page: Page, log: { faults: unknown[]; expectsFailedRequests: boolean }) {
  page.on('pageerror', (error) => log.faults.push(error))
  page.on('dialog', (dialog) => log.faults.push(dialog.message()))
  page.on('console', (message) => {
    const expected = log.expectsFailedRequests && FAILED_REQUEST.test(message.text())
    if (message.type() === 'error' && !expected) log.faults.push(message.text())
  })
  page.on('request', (request) => {
    if (new URL(request.url()).hostname !== '127.0.0.1') log.faults.push(request.url())
  })
}

/** Checks what must hold in every state, and saves pictures of it if SCREENSHOTS names a folder. */
export async function lookAt(page: Page, state: string) {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${state}.png`), fullPage: true })
  expect(
    await page.evaluate(() => document.documentElement.scrollWidth - innerWidth),
    `${state} scrolls sideways`,
  ).toBe(0)
  expect(await page.locator('body').innerHTML()).not.toMatch(/NaN|undefined|Infinity/)
}

/** A desktop and a phone that go through the same steps. Errors in their consoles fail the test. */
class Screens {
  readonly faults = []
  /** For a test in which requests are meant to fail. */
  expectsFailedRequests = false
  readonly #pages = new Map<string, Page>()
  readonly #url: string

  constructor(url: string) {
    this.#url = url
  }

  async start(browser) {
    for (const [size, viewport] of Object.entries(SIZES)) {
      const page = await browser.newPage({ viewport, reducedMotion: 'reduce', hasTouch: size === 'phone' })
      watchForFaults(page, this)
      this.#pages.set(size, page)
    }
  }

  async each(steps: (page: Page) => Promise<unknown>) {
    await Promise.all([...this.#pages.values()].map(steps))
  }

  open(fragment = '', url = this.#url) {
    return this.each((page) => page.goto(`${url}#${fragment}`))
  }

  /** Waits until the text that `locate` finds has `expected` in it. */
  see(locate: string | ((page: Page) => Locator), expected: string | RegExp) {
    return this.each((page) =>
      sees(typeof locate === 'string' ? region(page, locate) : locate(page)).toMatch(expected),
    )
  }

  look(state: string) {
    return Promise.all([...this.#pages].map(([size, page]) => lookAt(page, `${state}.${size}`)))
  }
}

export const test = base.extend<{
  site: Awaited<ReturnType<typeof startSite>>
  browser: unknown
  screens: Screens
}>({
  site: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
    async ({}, use) => {
      const site = await startSite()
      await use(site)
      await site.stop()
    },
    { scope: 'worker' },
  ],
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: as above.
    async ({}, use) => {
      const browser = await launchBrowser()
      await use(browser)
      await browser.close()
    },
    { scope: 'worker' },
  ],
  async screens({ site, browser }, use) {
    const screens = new Screens(site.url)
    await screens.start(browser)
    await use(screens)
    await screens.each((page) => page.close())
    // So that the next test finds no open battle in the lobby.
    for (const { id, status } of await site.fleet.tables.openBattles())
      await order(site.fleet, id, status === 'parked' ? 'void' : 'cancel')
    expect(screens.faults).toEqual([])
  },
})
