// A server with Lasthit's rules, tickets, transports and ticks, and no log.
import { Hono } from 'hono'
import { Tickets } from '../../../dist/gateway/tickets.js'
import { listenUws } from '../../../dist/gateway/transports/uws.js'
import { listenWs } from '../../../dist/gateway/transports/ws.js'
import { encodeCompactV1 } from '../../../dist/protocol/compact.js'
import { SharedFrame } from '../../../dist/protocol/frame.js'
import { TICK_MS } from '../../../dist/protocol/limits.js'
import { Mirror } from '../../../dist/protocol/patch.js'
import { readSettings, SETTING_NAMES } from '../../../dist/runtime/settings.js'
import { Game } from './game.js'

const settings = readSettings(SETTING_NAMES, {}, process.env)
const tickets = new Tickets(settings)
const rooms = new Map()

function openRoom(game) {
  const mirror = new Mirror(game.view())
  const sockets = new Set()
  let position = 0
  setInterval(() => {
    const patch = mirror.update(game.view())
    if (patch.length === 0) return
    const frames = [new SharedFrame(encodeCompactV1([++position, game.battle.nowMs, patch]), true)]
    for (const socket of sockets) socket.send(frames)
  }, TICK_MS)
  return { game, mirror, sockets }
}

function accept(socket, { url }) {
  const id = url.slice(1).replace('?', '')
  const { game, mirror, sockets } = rooms.get(id)
  let player

  async function join(token) {
    player = game.join(await tickets.check(token, 'player', id))
    socket.send([JSON.stringify({ state: mirror.state })])
    sockets.add(socket)
  }

  function onMessage(data) {
    const { token, seq, action } = JSON.parse(data.toString())
    if (token) return join(token)
    socket.send([JSON.stringify({ seq, result: game.act(player, action) })])
  }

  return { onMessage, onControlFrame: () => {}, onClose: () => sockets.delete(socket) }
}

const app = new Hono()
  .get('/readyz', (c) => c.json({}))
  .put('/v1/battles/:id', async (c) => {
    rooms.set(c.req.param('id'), openRoom(new Game(c.req.param('id'), await c.req.json())))
    return c.json({})
  })
  .get('/v1/battles/:id', (c) => c.json({ state: rooms.get(c.req.param('id')).game.view() }))

await (settings.transport === 'uws' ? listenUws : listenWs)({ ...settings, fetch: app.fetch, accept })
process.once('SIGTERM', () => process.exit())
