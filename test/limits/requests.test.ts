import { once } from 'node:events'
import { connect } from 'node:net'
import fc from 'fast-check'
import { afterAll, beforeAll, describe, it } from 'vitest'
import { MAX_BODY_BYTES, MAX_HEAD_BYTES } from '../../src/gateway/transports/transport.js'
import { MAX_DURATION_MS, MAX_ID_BYTES, MAX_JSON_DEPTH, MAX_PLAYERS } from '../../src/protocol/limits.js'
import { until } from '../fleet/fight.js'
import { API_KEY, type Fleet, flatRaid, startFleet, uniqueId } from '../support/fleet.js'
import { TRANSPORTS } from '../support/transports.js'

const KEY = `Authorization: Bearer ${API_KEY}\r\n`
const headOf = (headers) => `PUT /v1/battles/${uniqueId()} HTTP/1.1\r\nHost: test\r\n${headers}\r\n`

describe.concurrent.each(TRANSPORTS)('requests on %s', (transport) => {
  let fleet: Fleet
  beforeAll(async () => {
    fleet = await startFleet({ options: { transport } })
  })
  afterAll(() => fleet.stop())

  async function put(body, id = uniqueId(), headers = {}) {
    const reply = await fleet.api('PUT', `/v1/battles/${id}`, body, { headers })
    return `${reply.status} ${reply.body.error?.code ?? 'ok'}`
  }

  /** A connection that sends these bytes and then stays open. */
  function raw(bytes) {
    const socket = connect(fleet.nodes[0].port, '127.0.0.1').on('error', () => {})
    const link = { socket, heard: '', closed: new Promise((resolve) => socket.on('close', resolve)) }
    socket.on('data', (chunk) => {
      link.heard += chunk
    })
    socket.write(bytes)
    return link
  }

  async function statusOf(bytes) {
    const link = raw(bytes)
    await until('an answer', () => link.heard || link.socket.closed)
    link.socket.destroy()
    return link.heard.split(' ')[1]
  }

  it('that dawdle are cut off, and hold nobody up', async ({ expect }) => {
    const links = [
      raw(''),
      raw('GET /healthz HTTP/1.1\r\nX-Slow: '),
      raw(headOf(`${KEY}Content-Length: 9999\r\n`)),
    ]
    const drip = setInterval(() => {
      for (const { socket } of links.slice(1)) socket.write('a')
    }, 500)
    await fleet.create()
    await Promise.all(links.map((link) => link.closed))
    clearInterval(drip)
    expect(links[2].heard).toMatch(transport === 'ws' ? /^HTTP\/1.1 408/ : /^$|^HTTP\/1.1 408/)
  })

  it('may have a body up to the limit, and not a byte more', async ({ expect }) => {
    const body = JSON.stringify(flatRaid())
    expect(await put(body.padEnd(MAX_BODY_BYTES))).toBe('201 ok')
    expect(await put(body.padEnd(MAX_BODY_BYTES + 1))).toBe('413 too_large')
  })

  it('may follow a refused one on its connection', async ({ expect }) => {
    const link = raw(headOf(`${KEY}Content-Length: ${2 * MAX_BODY_BYTES}\r\n`))
    await until('the refusal', () => link.heard.includes('too_large'))
    link.socket.write(`${' '.repeat(2 * MAX_BODY_BYTES)}GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n`)
    await until('the next answer', () => link.heard.includes('"ok"') || link.socket.closed)
    link.socket.destroy()
    expect(link.heard).toContain('"ok"')
  })

  it('may send their body in chunks', async ({ expect }) => {
    const chunks = [...JSON.stringify(flatRaid())].map((char) => `1\r\n${char}\r\n`).join('')
    expect(await statusOf(`${headOf(`${KEY}Transfer-Encoding: chunked\r\n`)}${chunks}0\r\n\r\n`)).toBe('201')
  })

  it('are refused before their body has ended', async ({ expect }) => {
    const chunk = `${(MAX_BODY_BYTES + 1).toString(16)}\r\n${' '.repeat(MAX_BODY_BYTES + 1)}\r\n`
    expect(await statusOf(`${headOf(`${KEY}Transfer-Encoding: chunked\r\n`)}${chunk}`)).toBe('413')
    expect(await statusOf(headOf(`${KEY}Content-Length: 900000000\r\n`))).toBe('413')
    expect(await statusOf(headOf('Content-Length: 1000\r\n'))).toBe('401')
  })

  it('may not have huge headers', async ({ expect }) => {
    const cookie = (bytes) => `Cookie: ${'a'.repeat(bytes)}\r\n`
    expect(await put(flatRaid(), uniqueId(), { cookie: 'a'.repeat(3000) })).toBe('201 ok')
    // uWebSockets.js may hang up with no answer.
    const refusals = transport === 'ws' ? ['431'] : ['431', undefined]
    expect(refusals).toContain(await statusOf(headOf(KEY + cookie(MAX_HEAD_BYTES))))
    expect(['431', undefined]).toContain(await statusOf(headOf(KEY + cookie(2_000_000))))
  })

  it('with a method that nothing serves are refused', async ({ expect }) => {
    expect(await statusOf('TRACE /healthz HTTP/1.1\r\nHost: test\r\n\r\n')).toBe('400')
  })

  it('may not nest too deep', async ({ expect }) => {
    const withConfig = (depth) => `{"rules":"raid","config":${'['.repeat(depth)}${']'.repeat(depth)}}`
    expect(await put(withConfig(MAX_JSON_DEPTH - 1))).toBe('400 bad_config')
    for (const depth of [MAX_JSON_DEPTH, 400_000]) expect(await put(withConfig(depth))).toBe('413 too_large')
  })

  it('may ask for a battle up to the limits of length, size and ID', async ({ expect }) => {
    const most = { durationMs: MAX_DURATION_MS, maxPlayers: MAX_PLAYERS }
    expect(await put(flatRaid(most), uniqueId().padEnd(MAX_ID_BYTES, 'x'))).toBe('201 ok')
    expect(await put(flatRaid({ durationMs: MAX_DURATION_MS + 1 }))).toBe('400 bad_config')
    expect(await put(flatRaid({ maxPlayers: MAX_PLAYERS + 1 }))).toBe('400 bad_config')
    expect(await put(flatRaid(), 'x'.repeat(MAX_ID_BYTES + 1))).toBe('400 bad_request')
  })

  it('that are malformed get a coded refusal, and never a 5xx', async ({ expect }) => {
    const junk = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom(-1, 0.5, 2 ** 53, '__proto__', '\ud800'),
    )
    const some = (fields) => fc.record(fields, { requiredKeys: [] })
    const config = some({ hp: junk, durationMs: junk, rewards: fc.oneof(junk, some({ winner: junk })) })
    const request = fc.oneof(
      fc.record({ rules: fc.constantFrom('raid', 'guild-war', 'constructor'), config }),
      some({ teams: junk, startsAt: junk, version: junk, host: junk }).map((odd) => ({
        ...flatRaid(),
        ...odd,
      })),
      some({ items: fc.oneof(junk, fc.array(some({ item: junk, amount: junk }))), reason: junk }),
      junk,
    )
    const body = fc.oneof(
      { arbitrary: request.map((value) => JSON.stringify(value)), weight: 5 },
      fc.uint8Array(),
    )
    const id = fc.oneof(
      { arbitrary: fc.string({ unit: 'grapheme', minLength: 3 }).map(encodeURIComponent), weight: 4 },
      fc.constantFrom('%', '%ff', '%00', '%ed%a0%80', 'a%2Fb', "'--"),
    )
    const routes = ['PUT battles/*', 'PUT battles/*', 'GET battles/*', 'GET players/*/inventory', 'PATCH *']
    const route = fc.constantFrom(
      ...routes,
      'POST players/*/grants',
      'GET battles?limit=*',
      'GET battles?cursor=*',
    )
    const property = fc.asyncProperty(route, id, body, async (route, id, body) => {
      const [method, path] = route.split(' ')
      const headers = { 'idempotency-key': uniqueId() }
      const url = `/v1/${path.replace('*', () => id)}`
      const reply = await fleet.api(method, url, method === 'GET' ? undefined : body, { headers })
      expect(reply.status).toBeLessThan(500)
      if (reply.status >= 400)
        expect(reply.body.error).toEqual({ code: expect.any(String), message: expect.any(String) })
    })
    await fc.assert(property, { seed: 4, numRuns: 250 })
  })

  it('that are not even HTTP leave the node serving', async ({ expect }) => {
    const upgrade = 'Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n'
    const whole = fc.constantFrom(
      `${headOf(`${KEY}Content-Length: 2\r\n`)}{}`,
      `${headOf(`${KEY}Transfer-Encoding: chunked\r\n`).replace(/b-\w+/, 'b')}2\r\n{}\r\n0\r\n\r\n`,
      'TRACE /healthz HTTP/1.1\r\nHost: test\r\n\r\n',
      `GET /v1/play?battle=b HTTP/1.1\r\nHost: test\r\n${upgrade}Sec-WebSocket-Key: ${'A'.repeat(22)}==\r\n\r\n`,
    )
    const property = fc.asyncProperty(
      whole,
      fc.nat(1000),
      fc.uint8Array({ maxLength: 4 }),
      async (text, at, junk) => {
        const cut = at % text.length
        const link = raw(
          Buffer.concat([Buffer.from(text.slice(0, cut)), junk, Buffer.from(text.slice(cut + 1))]),
        )
        await once(link.socket, 'connect')
        expect((await fleet.api('GET', '/healthz')).status).toBe(200)
        link.socket.destroy()
        expect(link.heard).not.toMatch(/^HTTP\/1.1 500/)
      },
    )
    await fc.assert(property, { seed: 4, numRuns: 150 })
    await fleet.create()
  })
})
