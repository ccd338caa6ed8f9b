import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { WebSocket } from 'ws'
import { BattlePlayer } from '../../src/client/index.js'
import { startFleet } from '../support/fleet.js'

afterEach(() => vi.unstubAllGlobals())

test('reports a URL that a built-in WebSocket refuses, as a browser does with ws:// on an https page', async () => {
  vi.stubGlobal('WebSocket', WebSocket)
  const player = new BattlePlayer({ url: 'ftp://127.0.0.1', battle: 'b', ticket: 'any' })
  const errors = []
  player.on('error', ({ code }) => errors.push(code))
  await expect.poll(() => errors, { timeout: 5000 }).toEqual(['bad_url'])
  await expect(player.ready).rejects.toMatchObject({ code: 'bad_url' })
})

test('asks for a ticket again when the first call never answers', async () => {
  const fleet = await startFleet()
  onTestFinished(() => fleet.stop())
  let calls = 0
  const ticket = () => (++calls === 1 ? new Promise<string>(() => {}) : fleet.ticket('a'))
  const player = new BattlePlayer({
    url: fleet.urlOf(0),
    battle: await fleet.create(),
    ticket,
    silenceMs: 2000,
  })
  onTestFinished(() => player.close())
  await expect.poll(() => player.player).toBe('a')
})
