import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { WebSocket } from 'ws'
import { signTicket } from '../../../dist/gateway/tickets.js'
import { boss } from '../battles.js'
import { LASTHIT } from '../sides.js'

const JOINS_AT_ONCE = 20
/** Far longer than a tick, so the last players' arrival has reached everyone. */
const SILENCE_MS = 1000

/** Joins as a browser does, with no subprotocol and an offer of compression. Resolves with the TCP socket. */
async function join({ url, tokenSecret }, ticket, onClose) {
  const token = await signTicket(tokenSecret, ticket)
  const socket = new WebSocket(`${url}/v1/play?battle=${ticket.battle}`)
  const [[response]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')])
  socket.once('close', onClose).send(JSON.stringify({ type: 'join', token }))
  const [first] = await Promise.race([once(socket, 'message'), once(socket, 'close')])
  if (!`${first}`.startsWith('{"type":"joined"')) throw new Error(`${ticket.sub} got ${first}`)
  return response.socket
}

export const fillWorkload = {
  title: 'Filling a raid of 1,000, as JSON',
  sides: LASTHIT,
  repeated: [],
  columns: ['players', 'receivedMb'],

  async run(trial) {
    const server = await trial.serve()
    const raid = boss(trial.scaled(1000))
    await trial.create([raid])
    const limit = pLimit(JOINS_AT_ONCE)
    let closes = 0
    const sockets = await Promise.all(
      raid.tickets.map((ticket) => limit(join, server, ticket, () => closes++)),
    )
    const total = () => sockets.reduce((sum, { bytesRead }) => sum + bytesRead, 0)
    let bytes = 0
    // Heartbeats never stop, and are far smaller than news of a player.
    while (total() - bytes > 50 * sockets.length) {
      bytes = total()
      await sleep(SILENCE_MS)
    }
    if (closes > 0) throw new Error(`${closes} players lost their sockets`)
    for (const socket of sockets) socket.destroy()
    return { players: sockets.length, receivedMb: bytes / 1e6 }
  },
}
