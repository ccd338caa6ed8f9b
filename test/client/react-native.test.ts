import { runInNewContext } from 'node:vm'
import { build } from 'vite'
import { expect, onTestFinished, test } from 'vitest'
import { WebSocket } from 'ws'
import { ATTACK, flatRaid, startFleet } from '../support/fleet.js'

/** Newer than some of the Hermes engines in use. */
const STRIP = `
  for (const name of ['toWellFormed', 'isWellFormed']) delete String.prototype[name]
  for (const name of ['toSpliced', 'toSorted', 'toReversed', 'with']) delete Array.prototype[name]
  delete globalThis.WebAssembly
`

test('the client plays in a runtime that has only the globals of React Native, and bundles without ws', async () => {
  const lib = { entry: 'src/client/index.ts', name: 'lasthit', formats: ['iife'] }
  const resolve = { conditions: ['react-native'] }
  const [{ output }] = await build({
    configFile: false,
    logLevel: 'error',
    resolve,
    build: { lib, write: false },
  })
  expect(output[0].moduleIds.filter((id) => /node_modules\/(?!msgpackr\/)/.test(id))).toEqual([])
  const globals = { WebSocket, setTimeout, clearTimeout, queueMicrotask, performance }
  const { BattlePlayer, LobbyWatcher } = runInNewContext(`${STRIP};${output[0].code};lasthit`, globals)

  const fleet = await startFleet({ options: { publicSpectators: true } })
  const battle = await fleet.create(flatRaid({ hp: 100 }))
  const name = '竜'.repeat(90)
  const player = new BattlePlayer({
    url: fleet.urlOf(0),
    battle,
    ticket: await fleet.ticket(name.slice(50), { name }),
  })
  const lobby = new LobbyWatcher({ url: fleet.urlOf(0), search: '🐉'.slice(0, 1) })
  onTestFinished(() => {
    player.close()
    lobby.close()
    return fleet.stop()
  })
  expect((await player.act(ATTACK)).result.damage).toBe(100)
  await Promise.all([player.ended, lobby.ready])
  expect(player.state.lastHits[0].player).toBe(name.slice(50))
  await expect(player.act('竜'.repeat(320))).rejects.toMatchObject({ code: 'too_large' })
})
