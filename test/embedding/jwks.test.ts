import { once } from 'node:events'
import { createServer } from 'node:http'
import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { expect, it, onTestFinished, vi } from 'vitest'
import { Tickets } from '../../src/gateway/tickets.js'
import { startFleet } from '../support/fleet.js'

async function newKey(kid, alg) {
  const { publicKey, privateKey } = await generateKeyPair(alg)
  const sign = (aud = 'lasthit') =>
    new SignJWT({ sub: kid, anyBattle: true, aud })
      .setProtectedHeader({ alg, kid })
      .setExpirationTime('1h')
      .sign(privateKey)
  return { jwk: { ...(await exportJWK(publicKey)), kid, alg }, sign }
}

/** Serves whatever `keys` holds, or 500 while that is null. */
async function serveKeys(keys) {
  const server = createServer((_, response) => {
    response
      .writeHead(issuer.keys ? 200 : 500)
      .end(JSON.stringify({ keys: issuer.keys?.map(({ jwk }) => jwk) }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const issuer = { keys, url: `http://127.0.0.1:${server.address().port}/jwks.json` }
  return issuer
}

it('follows a rotation of public keys with no restart', async () => {
  const [old, next] = await Promise.all([newKey('old', 'ES256'), newKey('next', 'EdDSA')])
  const issuer = await serveKeys(null)
  const fleet = await startFleet({ options: { jwksUrl: issuer.url, tokenSecret: undefined } })
  onTestFinished(fleet.stop)
  const battle = await fleet.create()
  async function answerTo(token) {
    const socket = await fleet.knock(battle, 'x', { token: await token })
    return socket.next('joined').then(
      () => 'joined',
      async () => (await socket.refusal()).code,
    )
  }
  expect(await answerTo(old.sign())).toBe('unavailable')

  issuer.keys = [old]
  const veteran = await fleet.join(battle, 'x', { token: await old.sign() })
  expect(await answerTo(old.sign('another service'))).toBe('unauthorized')
  expect(await answerTo(fleet.ticket('signed with a secret'))).toBe('unauthorized')

  issuer.keys = [next]
  // Until the node may fetch again, it must ask for a retry: a client gives up on `unauthorized`.
  const ticket = await next.sign()
  const answers = new Set()
  await expect
    .poll(async () => answers.add(await answerTo(ticket)).has('joined'), { interval: 200 })
    .toBe(true)
  expect(answers).not.toContain('unauthorized')
  expect(await answerTo(old.sign())).not.toBe('joined')
  expect((await veteran.act(1)).result.damage).toBe(1000 - (await fleet.battle(battle)).state.hp)
})

it('tells a key that may be new from one that a fresh key set lacks, and drops a withdrawn key in ten minutes', async () => {
  const [known, unknown] = await Promise.all([newKey('known', 'ES256'), newKey('unknown', 'ES256')])
  const issuer = await serveKeys([known])
  const tickets = new Tickets({ jwksUrl: issuer.url })
  const check = async (key) =>
    tickets.check(await key.sign(), 'player', 'b').then(
      ({ sub }) => sub,
      ({ code }) => code,
    )
  vi.useFakeTimers({ toFake: ['Date'] })
  onTestFinished(() => void vi.useRealTimers())

  expect([await check(known), await check(unknown)]).toEqual(['known', 'unavailable'])
  vi.advanceTimersByTime(1001)
  expect(await check(unknown)).toBe('unauthorized')
  issuer.keys = []
  vi.advanceTimersByTime(599_000)
  expect(await check(known)).toBe('known')
  vi.advanceTimersByTime(2000)
  expect(await check(known)).toBe('unauthorized')
})
