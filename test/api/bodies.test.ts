import { expect, onTestFinished, test } from 'vitest'
import { API_KEY, flatRaid, startFleet } from '../support/fleet.js'

test('a request with no Content-Length is served, whether its body is chunked or missing', async () => {
  const fleet = await startFleet()
  onTestFinished(() => fleet.stop())
  const chunked = await fetch(`${fleet.urlOf(0)}/v1/battles/b1`, {
    method: 'PUT',
    headers: { authorization: `Bearer ${API_KEY}` },
    body: new Blob([JSON.stringify(flatRaid())]).stream(),
    duplex: 'half',
  })
  expect(chunked.status).toBe(201)
  expect((await fleet.api('DELETE', '/v1/guilds/none')).body.error.code).toBe('guild_not_found')
})
