import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { getRequestListener } from '@hono/node-server'
import * as ws from 'ws'
import { COMPACT_SUBPROTOCOL } from '../../protocol/compact.js'
import { LasthitError } from '../../protocol/errors.js'
import type { Outgoing } from '../../protocol/frame.js'
import { IDLE_SECONDS, type Listening, MAX_PAYLOAD_BYTES, type Site, type Socket } from './transport.js'

const BACKLOG = 4096

// ws exports its framing but does not type it.
const { Sender } = ws as unknown as { Sender: { frame(data: Uint8Array, options: object): Uint8Array[] } }

function frameOf(payload: Uint8Array, binary: boolean): Uint8Array[] {
  return Sender.frame(payload, {
    fin: true,
    opcode: binary ? 2 : 1,
    mask: false,
    readOnly: true,
    rsv1: false,
  })
}

function wireOf(frame: Outgoing): Uint8Array | Uint8Array[] {
  if (typeof frame === 'string') return frameOf(Buffer.from(frame), false)
  frame.wire ??= Buffer.concat(frameOf(frame.payload, frame.binary))
  return frame.wire
}

class WsSocket implements Socket {
  heard = true
  readonly webSocket: ws.WebSocket
  readonly #stream: Duplex
  readonly #limitBytes: number

  constructor(webSocket: ws.WebSocket, stream: Duplex, limitBytes: number) {
    this.webSocket = webSocket
    this.#stream = stream
    this.#limitBytes = limitBytes
  }

  /** Writes past ws, so that a shared frame is built once. That is safe while open and without compression. */
  send(frames: readonly Outgoing[]): void {
    if (this.cutIfBehind() || this.webSocket.readyState !== ws.WebSocket.OPEN) return
    const parts = frames.flatMap(wireOf)
    this.#stream.write(parts.length === 1 ? parts[0] : Buffer.concat(parts))
  }

  close(code: number, reason: string): void {
    this.webSocket.close(code, reason)
  }

  cutIfBehind(): boolean {
    const behind = this.#stream.writableLength > this.#limitBytes
    if (behind) this.webSocket.terminate()
    return behind
  }
}

export async function listenWs(site: Site): Promise<Listening> {
  const http = createServer(
    getRequestListener((request) => site.fetch(request), { overrideGlobalObjects: false }),
  )
  const sockets = new Set<WsSocket>()
  const options = {
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_PAYLOAD_BYTES,
    closeTimeout: 2000,
    handleProtocols: (offered: Set<string>) => offered.has(COMPACT_SUBPROTOCOL) && COMPACT_SUBPROTOCOL,
  }
  const upgrader = new ws.WebSocketServer(options)
  http.on('upgrade', (request, stream, head) => {
    upgrader.handleUpgrade(request, stream, head, (webSocket) => {
      const socket = new WsSocket(webSocket, stream, site.sendBufferBytes)
      sockets.add(socket)
      const listener = site.accept(socket, { url: request.url ?? '', compact: webSocket.protocol !== '' })
      webSocket.on('message', (data, binary) => {
        socket.heard = true
        listener.onMessage(data as Buffer, binary)
      })
      webSocket.on('pong', () => {
        socket.heard = true
      })
      // ws answers each ping, whether or not the peer reads.
      webSocket.on('ping', () => socket.cutIfBehind())
      // ws closes the socket itself, with the code for what was wrong.
      webSocket.on('error', () => {})
      webSocket.on('close', () => {
        sockets.delete(socket)
        listener.onClose()
      })
    })
  })

  await once(http.listen({ host: site.host, port: site.port, backlog: BACKLOG }), 'listening').catch(
    (error) => {
      throw new LasthitError('cannot_listen', `Can't listen on ${site.host}:${site.port}: ${error.code}`)
    },
  )
  const pinger = setInterval(() => {
    for (const socket of sockets) {
      if (socket.heard) socket.webSocket.ping()
      else socket.webSocket.terminate()
      socket.heard = false
    }
  }, IDLE_SECONDS * 500)

  return {
    port: (http.address() as AddressInfo).port,
    async close(): Promise<void> {
      clearInterval(pinger)
      for (const socket of sockets) socket.webSocket.terminate()
      const closed = once(http.close(), 'close')
      http.closeAllConnections()
      await closed
    },
  }
}
