import { once } from 'node:events'
import { Agent, request } from 'node:http'
import { json } from 'node:stream/consumers'
import { SignJWT } from 'jose'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { callsOn, gems } from '../ledger/calls.js'
import { API_KEY, type Fleet, flatRaid, startFleet, TOKEN_SECRET, uniqueId } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'
import { TRANSPORTS } from '../support/transports.js'

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 0, stores: await freshStores({ shards: 1 }) })
  for (const transport of TRANSPORTS) await fleet.addNode({ transport })
})
afterAll(() => fleet.stop())

test.each(TRANSPORTS)(
  'an offer of HTTP/2, as Java’s HttpClient makes, is ignored on %s',
  async (transport) => {
    const agent = new Agent({ keepAlive: true, maxSockets: 1 })
    onTestFinished(() => agent.destroy())
    const url = `${fleet.urlOf(TRANSPORTS.indexOf(transport))}/v1/battles/${uniqueId()}`
    const offer = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': 'AAMAAABk' }
    const headers = { ...offer, authorization: `Bearer ${API_KEY}` }
    async function call(method, body = undefined) {
      const [response] = await once(request(url, { method, headers, agent }).end(body), 'response')
      return [response.statusCode, (await json(response)).rules]
    }
    expect(await call('PUT', JSON.stringify(flatRaid()))).toEqual([201, 'raid'])
    expect(await call('GET')).toEqual([200, 'raid'])
  },
)

test('a ticket from a clock that is seconds ahead is admitted, and one for later is not', async () => {
  const battle = await fleet.create()
  const signed = (notBefore) =>
    new SignJWT({ sub: 'ann', battle })
      .setProtectedHeader({ alg: 'HS256' })
      .setAudience('lasthit')
      .setNotBefore(notBefore)
      .setExpirationTime('2h')
      .sign(Buffer.from(TOKEN_SECRET))
  expect((await fleet.join(battle, 'ann', { token: await signed('30s') })).joined.type).toBe('joined')
  const early = await fleet.knock(battle, 'ann', { token: await signed('1h') })
  expect((await early.refusal()).code).toBe('unauthorized')
})

test.each([
  ['k1', '"k1"'],
  ['a"b\\', '"a\\"b\\\\"'],
  ['k'.repeat(128), `"${'k'.repeat(128)}"`],
])('an idempotency key pays once, bare or quoted (%#)', async (bare, quoted) => {
  const [{ grant }, player] = [callsOn(fleet), uniqueId('p')]
  const first = await grant(player, 5, { key: bare })
  expect(await grant(player, 5, { key: quoted })).toEqual(first)
  expect(await fleet.inventory(player)).toEqual(gems(5))
})

test('a key that 0.1.0 stored with its quotes is not paid again', async () => {
  const [{ grant }, player] = [callsOn(fleet), uniqueId('p')]
  const first = await grant(player, 5, { key: JSON.stringify('"k1"') })
  expect(await grant(player, 5, { key: '"k1"' })).toEqual(first)
  expect(await fleet.inventory(player)).toEqual(gems(5))
})

test('an order counts once, whether its key is bare or quoted', async () => {
  const battle = await fleet.create()
  const extend = async (key) => {
    const headers = { 'idempotency-key': key }
    await fleet.api('POST', `/v1/battles/${battle}/extend`, { reason: 'a test', byMs: 1000 }, { headers })
    return (await fleet.battle(battle)).clock.deadlineMs
  }
  const deadlineMs = await extend('k1')
  expect(await extend('"k1"')).toBe(deadlineMs)
  expect(await extend('k2')).toBe(deadlineMs + 1000)
})
