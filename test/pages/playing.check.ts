import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { afterAll, beforeAll, expect, vi } from 'vitest'
import { API_KEY, flatRaid, GEM, uniqueId } from '../support/fleet.js'
import { BINARY, environmentOf } from '../support/node-process.js'
import { region, sees, test } from './screens.js'

let dev: Awaited<ReturnType<typeof startDev>>
let url: string

async function startDev(flags, settings = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'lasthit-dev-'))
  const child = spawn(process.execPath, [BINARY, 'dev', '--dir', dir, ...flags], {
    env: environmentOf({ port: 0, apiKey: API_KEY, ...settings }),
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(child, 'exit')
  const consoleLink = await new Promise<string>((resolve, reject) => {
    createInterface({ input: child.stdout }).on(
      'line',
      (line) => line.startsWith('Its console is at') && resolve(line.split(' ')[4]),
    )
    exited.then(() => reject(new Error('`lasthit dev` exited.')))
  })
  return {
    consoleLink,
    url: new URL(consoleLink).origin,
    async stop() {
      child.kill('SIGTERM')
      await exited
      await rm(dir, { recursive: true })
    },
  }
}

// What `npm start` runs, with one more mode.
beforeAll(async () => {
  dev = await startDev(['--demo', '--config', 'test/pages/spells.config.js'])
  url = dev.url
}, 300_000)
afterAll(() => dev.stop())

async function api(method, path, body = undefined) {
  const headers = { authorization: `Bearer ${API_KEY}` }
  return (await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) })).json()
}

async function open(page, request) {
  const battle = uniqueId()
  await api('PUT', `battles/${battle}`, request)
  await page.goto(`${url}/#battle=${battle}`)
}

const isPhone = (page) => page.viewportSize().width < 500
const press = (page, name) => page.getByRole('button', { name })[isPhone(page) ? 'tap' : 'click']()
const said = (page) => sees(region(page, 'Your fight').getByRole('status'))

async function joinAs(page, name, fields = {}) {
  for (const [label, text] of Object.entries({ 'Your name': name, ...fields }))
    await page.getByLabel(label, { exact: true }).fill(text)
  await press(page, 'Join the fight')
}

test('the link that it prints opens the console as an admin, and the key leaves the address', async ({
  screens,
}) => {
  await screens.each((page) => page.goto(dev.consoleLink))
  await screens.see((page) => page.getByRole('banner'), /Staff keys.*developeradmin/)
  await screens.each(async (page) => expect(page.url()).not.toContain('key'))
})

test('a guest joins the demo’s raid and its war, beside the bots, and is paid', async ({ screens }) => {
  await screens.each(async (page) => {
    const prefix = isPhone(page) ? 'war-' : 'raid-'
    // The bots start new battles only while someone watches.
    await page.goto(url)
    // An ID ends in the time of its making, and a battle that is older may end before the guest is in.
    const isFresh = ({ id }) =>
      id.startsWith(prefix) && Date.now() - Number.parseInt(id.slice(prefix.length), 36) < 8000
    const battle = await vi.waitUntil(
      async () => (await api('GET', 'battles?status=active')).battles.find(isFresh)?.id,
      { timeout: 240_000, interval: 200 },
    )
    await page.goto(`${url}/#battle=${battle}`)
    if (isPhone(page)) await page.getByLabel('Seat').selectOption('guest-2')
    await joinAs(page, 'Guest')
    await sees(region(page, 'Your fight')).toMatch(/Attack.*Heal.*Elixir/)
    await expect
      .poll(() => page.keyboard.press('1').then(() => region(page, 'Your fight').textContent()))
      .toContain('"damage"')
  })
  await screens.look('playing-demo')
  await screens.each((page) =>
    expect
      .poll(() => region(page, 'Your inventory').textContent(), { timeout: 180_000 })
      .toMatch(/You won.*10 coin/),
  )
})

test('a player heals, drinks an elixir, lands the last hit and sees the prize in their inventory', async ({
  screens,
}) => {
  const raid = flatRaid({
    hp: 300,
    knockOutMs: 600_000,
    skills: { heal: { cooldownMs: 500_000 }, elixir: {} },
    phases: [
      { name: 'Rage', hpPercent: 70, blast: 400 },
      { name: 'Doom', hpPercent: 40, blast: 5000 },
    ],
  })
  await screens.each((page) => open(page, raid))
  await screens.see('Join the fight', 'Your name')
  await screens.look('playing-join')
  await screens.each(async (page) => {
    await joinAs(page, isPhone(page) ? '<i>竜</i>' : 'Ann')
    await sees(region(page, 'Your inventory')).toContain('Empty')
    await press(page, 'Attack')
    await said(page).toBe('Hit for 100.')
    await page.keyboard.press('2')
    await said(page).toBe('Restored 300 HP.')
    await sees(page.getByRole('button', { name: 'Heal' })).toMatch(/4\d\d\.\d s/)
    await press(page, 'Heal')
    await said(page).toBe('Not ready yet.')
    await page.keyboard.press('1')
    await sees(region(page, 'Your fight')).toContain('Knocked out for')
    await press(page, 'Elixir')
    await said(page).toBe('Restored 1,000 HP.')
  })
  await screens.look('playing-raid')
  await screens.each(async (page) => {
    await press(page, 'Attack')
    await sees(region(page, 'Your inventory')).toMatch(/100 gem.*You won 100 gem/)
  })
  await screens.look('playing-won')
  for (const player of ['Ann', '<i>竜</i>'])
    expect((await api('GET', `players/${encodeURIComponent(player)}/inventory`)).items).toEqual([GEM])
})

test('own rules get controls from their schema, and show their acks and private view', async ({
  screens,
}) => {
  await screens.each(async (page) => {
    await open(page, { rules: 'spells' })
    await joinAs(page, 'Mage')
    await sees(page.getByRole('alert')).toMatch(/mana.*\(bad_stats\)/)
    await joinAs(page, 'Mage', { mana: '10' })
    await sees(region(page, 'Private view')).toContain('"mana": 10')
    await page.getByLabel('element').selectOption('ice')
    await page.getByLabel('power').fill('3')
    await page.getByLabel('words').fill('<b>1</b>')
    await page.getByLabel('at', { exact: true }).fill('[1,')
    await press(page, 'Cast')
    await sees(page.getByRole('alert')).toBe('at is not JSON.')
    await page.getByLabel('at', { exact: true }).fill('[1, 2]')
    await page.keyboard.press('Enter')
    await sees(region(page, 'Acks')).toContain(
      '"result":{"type":"cast","element":"ice","power":3,"words":"<b>1</b>","at":[1,2]}',
    )
    await sees(region(page, 'Private view')).toContain('"mana": 7')
    await press(page, 'Rest')
    await sees(region(page, 'Acks')).toContain(
      '{"seq":2,"error":{"code":"restless","message":"No time to rest."}}',
    )
  })
  await screens.look('playing-own-rules')
})

test('a node that is not `lasthit dev` offers no way to join', async ({ site, screens }) => {
  await screens.open(`battle=${await site.fleet.create()}`)
  await screens.see((page) => page.getByRole('heading', { level: 1 }), 'Boss')
  await screens.each(async (page) => expect(await region(page, 'Join the fight').count()).toBe(0))
})

// Only Linux answers on all of 127.0.0.0/8, where `dev` can be given another address that no other machine reaches.
test.runIf(process.platform === 'linux')(
  '`lasthit dev` on another address gives no tickets, and wants one from spectators',
  async ({ onTestFinished }) => {
    const other = await startDev([], { host: '127.0.0.2' })
    onTestFinished(other.stop)
    expect((await fetch(`${other.url}/dev/ticket`, { method: 'POST' })).status).toBe(404)
    expect((await fetch(`${other.url}/v1/chart?battle=any`)).status).toBe(401)
  },
)
