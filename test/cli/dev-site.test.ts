import { once } from 'node:events'
import { request } from 'node:http'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { devSite } from '../../src/cli/dev-site.js'
import { startNode } from '../../src/server.js'
import { type Fleet, startFleet } from '../support/fleet.js'
import { TRANSPORTS } from '../support/transports.js'

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet()
  for (const transport of TRANSPORTS)
    fleet.nodes.push(await startNode({ ...fleet.settings, transport }, devSite('127.0.0.1', fleet.settings)))
})
afterAll(() => fleet.stop())

/** Not by `fetch`, which sets Host itself. */
async function ask(what, node, headers, body) {
  const asked = request(`${fleet.urlOf(node)}/dev/${what}`, { method: 'POST', headers }).end(
    JSON.stringify(body),
  )
  const [response] = await once(asked, 'response')
  return { status: response.statusCode, ...JSON.parse(Buffer.concat(await response.toArray()).toString()) }
}
const askForTicket = (node, headers, claims = { sub: 'ann', anyBattle: true }) =>
  ask('ticket', node, headers, claims)
const pageAt = (host) => ({ host, origin: `http://${host}` })
const isMarked = async (node) => (await (await fetch(fleet.urlOf(node))).text()).includes('data-dev')

test.for(TRANSPORTS)('on %s, `dev` gives a ticket to its own page and to no other', async (transport) => {
  const node = 1 + TRANSPORTS.indexOf(transport)
  const { port } = fleet.nodes[node]
  for (const name of ['127.0.0.1', 'localhost', '[::1]']) {
    const { ticket } = await askForTicket(node, pageAt(`${name}:${port}`))
    expect((await fleet.join(await fleet.create(), 'other', { token: ticket })).joined.player).toBe('ann')
  }
  const own = pageAt(`127.0.0.1:${port}`)
  const others = [
    { host: own.host },
    { ...own, origin: 'null' },
    { ...own, origin: 'http://game.example' },
    { ...own, origin: `http://127.0.0.1:${port + 1}` },
    { ...own, 'x-forwarded-for': '192.0.2.1' },
    { ...own, forwarded: 'for=192.0.2.1' },
    pageAt(`game.example:${port}`),
    pageAt(`localhost.game.example:${port}`),
    pageAt(`notlocalhost:${port}`),
  ]
  for (const headers of others)
    expect(await askForTicket(node, headers), JSON.stringify(headers)).toMatchObject({
      status: 403,
      error: { code: 'forbidden' },
    })
  const reads = { inventory: { player: 'ann' }, terms: { battle: await fleet.create() } }
  for (const [what, body] of Object.entries(reads)) {
    const statusFor = async (headers) => (await ask(what, node, headers, body)).status
    expect([await statusFor(own), await statusFor({ ...own, origin: 'null' })], what).toEqual([200, 403])
  }
  expect((await askForTicket(node, own, { sub: '' })).error.message).toMatch(/^sub: /)
  expect(await isMarked(node)).toBe(true)
})

test('a node that `serve` or `createServer` started gives none, and its page offers none', async () => {
  expect((await askForTicket(0, pageAt(new URL(fleet.urlOf(0)).host))).status).toBe(404)
  expect(await isMarked(0)).toBe(false)
})

test('`dev` gives none if it listens beyond loopback, or if the studio checks tickets itself', () => {
  for (const host of ['0.0.0.0', '::', '192.0.2.1']) expect(devSite(host, fleet.settings)).toBeUndefined()
  expect(devSite('127.0.0.1', { ...fleet.settings, verifyTicket: () => null })).toBeUndefined()
  expect(devSite('127.0.0.1', { ...fleet.settings, tokenSecret: undefined })).toBeUndefined()
})
