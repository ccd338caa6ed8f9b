import { once } from 'node:events'
import { afterAll, beforeAll, describe, test } from 'vitest'
import { WebSocket } from 'ws'
import { Codec } from '../../src/client/codec.js'
import { MAX_PAYLOAD_BYTES } from '../../src/gateway/transports/transport.js'
import { COMPACT_V1, COMPACT_V2 } from '../../src/protocol/compact.js'
import { closeCodeOf } from '../../src/protocol/error-codes.js'
import { MAX_FRAME_BYTES } from '../../src/protocol/limits.js'
import { applyChanges } from '../../src/protocol/patch.js'
import { raid } from '../../src/rules/index.js'
import { type Fleet, flatRaid, startFleet } from '../support/fleet.js'
import { TRANSPORTS } from '../support/transports.js'

const TEXT_BYTES = 6000
const view = ({ boss }) => ({ hp: boss.hp, text: textAt(boss.hp) })
const wordy = { ...raid, name: 'wordy', view, privateView: undefined }
/** The secret of `guessed` is also in the public view, as if another player had typed it there. */
const secretive = {
  ...wordy,
  name: 'secretive',
  privateView: (_, { id }) =>
    (id === 'guessed' ? textAt(0) : [...textAt(0)].reverse().join('')).slice(0, 2000),
}
/** It hardly compresses by itself, and differs little from the one before. */
const textAt = (hp) =>
  `${hp}${Array.from({ length: TEXT_BYTES / 10 }, (_, at) =>
    Math.sin(at + 1)
      .toFixed(12)
      .slice(-10),
  ).join('')}`

let fleet: Fleet
beforeAll(async () => {
  fleet = await startFleet({ nodes: 0, options: { rules: [wordy, secretive] } })
  for (const transport of TRANSPORTS) await fleet.addNode({ transport })
})
afterAll(() => fleet.stop())

/** A player who has joined, and keeps what they are shown. */
async function play(battle, player, { node = 0, offers = [], ...options } = {}) {
  const socket = new WebSocket(`${fleet.urlOf(node)}/v1/play?battle=${battle}`, offers, options)
  const [[{ socket: tcp }]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')])
  const codec = new Codec(socket.protocol)
  const seen = { shown: null, acks: [] }
  socket.on('message', (data, binary) => {
    for (const message of codec.decode(binary ? data : `${data}`)) {
      const { type, position, timeMs = message.clock?.timeMs, changes } = message
      if (type === 'ack') seen.acks.push(message)
      const state = changes ? applyChanges(seen.shown.state, changes) : message.state
      if (state) seen.shown = { position, timeMs, state }
    }
  })
  socket.send(JSON.stringify({ type: 'join', token: await fleet.ticket(player) }))
  await once(socket, 'message')
  let seq = 0
  const act = (type) => socket.send(codec.encodeAct(++seq, JSON.stringify({ type })))
  return Object.assign(seen, { socket, tcp, act })
}

describe.concurrent.for(TRANSPORTS)('over %s', (transport) => {
  const node = TRANSPORTS.indexOf(transport)

  test('every encoding shows the same, also after changes that sent no tick', async ({ expect }) => {
    const battle = await fleet.create({ ...flatRaid(), rules: 'wordy' })
    const players = []
    // The view lists no players, so each join moves the position with no tick.
    for (const offers of [[COMPACT_V2], [COMPACT_V1], [], [COMPACT_V2]])
      players.push(await play(battle, `p${players.length}`, { node, offers }))
    for (const [turn, player] of players.entries()) {
      player.act('dance')
      player.act('attack')
      await expect
        .poll(() => players.map(({ shown }) => shown.state.hp))
        .toEqual(Array(4).fill(900 - 100 * turn))
      for (const { shown } of players) expect(shown).toEqual(players[2].shown)
      await expect
        .poll(() => player.acks)
        .toMatchObject([
          { seq: 1, error: { code: 'bad_action' } },
          { seq: 2, result: { damage: 100 } },
        ])
    }
  })

  test('a JSON client gets large messages compressed, whenever it joined', async ({ expect }) => {
    const battle = await fleet.create({ ...flatRaid(), rules: 'wordy' })
    const plain = await play(battle, 'plain', { node, perMessageDeflate: false })
    const players = []
    for (const hp of [900, 800, 700]) {
      const newcomer = await play(battle, `p${hp}`, { node })
      expect(newcomer.tcp.bytesRead).toBeLessThan(0.7 * TEXT_BYTES)
      players.push(newcomer)
      newcomer.act('attack')
      for (const player of [plain, ...players])
        await expect.poll(() => player.shown.state).toEqual({ hp, text: textAt(hp) })
    }
    expect(plain.tcp.bytesRead).toBeGreaterThan(4 * TEXT_BYTES)
    // Its second and third ticks refer back to the one before.
    if (transport === 'ws') expect(players[0].tcp.bytesRead).toBeLessThan(1.5 * TEXT_BYTES)
  })

  test('the size of `joined` does not tell whether the public view holds the private one', async ({
    expect,
  }) => {
    const battle = await fleet.create({ ...flatRaid(), rules: 'secretive' })
    const [guessed, other] = [
      await play(battle, 'guessed', { node }),
      await play(battle, 'another', { node }),
    ]
    for (const { shown } of [guessed, other]) expect(shown.state.text).toBe(textAt(1000))
    expect(Math.abs(guessed.tcp.bytesRead - other.tcp.bytesRead)).toBeLessThan(300)
  })

  test('a compressed frame is held to the limits by its size once inflated', async ({ expect }) => {
    const battle = await fleet.create()
    const [large, huge] = [await play(battle, 'large', { node }), await play(battle, 'huge', { node })]
    const closes = [large, huge].map(({ socket }) => once(socket, 'close'))
    large.act('a'.repeat(MAX_FRAME_BYTES))
    huge.act('a'.repeat(MAX_PAYLOAD_BYTES))
    const [[largeCode]] = await Promise.all(closes)
    expect([largeCode, large.acks, huge.acks]).toEqual([closeCodeOf('too_large'), [], []])
    expect(huge.tcp.bytesWritten).toBeLessThan(MAX_FRAME_BYTES)
  })

  test('nothing is compressed for a compact client, or one that limits the server', async ({ expect }) => {
    const battle = await fleet.create({ ...flatRaid(), rules: 'wordy' })
    const limits = [{ serverMaxWindowBits: 9 }, { serverNoContextTakeover: true }]
    const ways = [{ offers: [COMPACT_V2] }, ...limits.map((perMessageDeflate) => ({ perMessageDeflate }))]
    for (const [index, way] of ways.entries())
      expect((await play(battle, `p${index}`, { node, ...way })).socket.extensions).toBe('')
  })
})

test('compression can be turned off', async ({ expect }) => {
  await fleet.addNode({ compressJson: false })
  const { socket } = await play(await fleet.create(), 'ann', { node: TRANSPORTS.length })
  expect(socket.extensions).toBe('')
})
