import { once } from 'node:events'
import { createServer, IncomingMessage } from 'node:http'
import type { AddressInfo, Socket as TcpSocket } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import * as ws from 'ws'
import { chooseSubprotocol } from '../../protocol/compact.js'
import { LasthitError } from '../../protocol/errors.js'
import type { Frame } from '../../protocol/frame.js'
import { waitUntil } from '../../runtime/deadline.js'
import { refuseMalformed } from '../http-head.js'
import { compresses } from './compression.js'
import {
  FINISH_REQUESTS_MS,
  IDLE_SECONDS,
  type Listening,
  MAX_HEAD_BYTES,
  MAX_PAYLOAD_BYTES,
  REQUEST_MS,
  type Site,
  type Socket,
} from './transport.js'
import { SharedCompressor, wireOf } from './ws-frames.js'

/**
 * Node hands every offer of an upgrade to the WebSocket server, such as the h2c that Java's HttpClient sends. This
 * has it serve the others as plain requests. Node 20 has no `shouldUpgradeCallback`.
 */
class HttpRequest extends IncomingMessage {
  declare offersUpgrade: boolean

  get upgrade(): boolean {
    return this.offersUpgrade && (this.method === 'CONNECT' || /websocket/i.test(this.headers.upgrade ?? ''))
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered
  }
}

const BACKLOG = 4096
const HTTP_OPTIONS = {
  IncomingMessage: HttpRequest,
  maxHeaderSize: 4 * MAX_HEAD_BYTES,
  headersTimeout: REQUEST_MS,
  requestTimeout: REQUEST_MS,
  connectionsCheckingInterval: 1000,
  // Longer than a load balancer's usual minute, or it could send a request into a closing connection.
  keepAliveTimeout: 65_000,
}

class WsSocket implements Socket {
  /** Since the peer last sent anything. */
  quietSeconds = 0
  readonly webSocket: ws.WebSocket
  readonly #stream: TcpSocket
  readonly #limitBytes: number
  readonly #wireOf: typeof wireOf

  constructor(webSocket: ws.WebSocket, stream: TcpSocket, limitBytes: number, toWire: typeof wireOf) {
    this.webSocket = webSocket
    this.#stream = stream
    this.#limitBytes = limitBytes
    this.#wireOf = toWire
  }

  /** Writes past ws, so that a shared frame is built once. That is safe while open, as ws queues no message. */
  send(frames: readonly Frame[]): boolean {
    if (this.#stream.destroyed || this.webSocket.readyState !== ws.WebSocket.OPEN) return true
    if (this.#stream.writableLength > this.#limitBytes) {
      // A reset also frees what the kernel holds for this peer.
      this.#stream.resetAndDestroy()
      return false
    }
    this.#stream.write(
      frames.length === 1 ? this.#wireOf(frames[0] as Frame) : Buffer.concat(frames.map(this.#wireOf)),
    )
    return true
  }

  close(code: number, reason: string): void {
    this.webSocket.close(code, reason)
  }
}

export async function listenWs(site: Site): Promise<Listening> {
  // The adapter's request only looks like a Request, and the body limit copies one that has no Content-Length.
  const fetch = ({ url, method, headers, body }: Request): ReturnType<Site['fetch']> =>
    site.fetch(new Request(url, { method, headers, body, duplex: 'half' } as RequestInit))
  const serve = getRequestListener(fetch, {
    overrideGlobalObjects: false,
    autoCleanupIncoming: false,
    errorHandler: refuseMalformed,
  })
  let requests = 0
  const http = createServer(HTTP_OPTIONS, (request, response) => {
    requests++
    response.once('close', () => {
      requests--
      // The rest of a refused body is thrown away. Hanging up could cost the client this answer, or its next.
      if (!request.complete) request.removeAllListeners('data').resume()
    })
    void serve(request, response)
  })
  // For a client that never reads its answer.
  http.timeout = HTTP_OPTIONS.keepAliveTimeout
  const sockets = new Set<WsSocket>()
  const options = {
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_PAYLOAD_BYTES,
    closeTimeout: 2000,
    handleProtocols: (offered: Set<string>) => chooseSubprotocol([...offered]) || false,
  }
  const plain = new ws.WebSocketServer(options)
  const deflating = new ws.WebSocketServer({
    ...options,
    perMessageDeflate: { clientNoContextTakeover: true },
  })
  const compressor = new SharedCompressor()
  http.on('upgrade', (request, stream, head) => {
    const { 'sec-websocket-protocol': offered = '', 'sec-websocket-extensions': offer } = request.headers
    const subprotocol = chooseSubprotocol(offered.split(',').map((name) => name.trim()))
    const upgrader = compresses(site, subprotocol, offer) ? deflating : plain
    upgrader.handleUpgrade(request, stream, head, (webSocket) => {
      const toWire = upgrader === deflating ? compressor.forSocket() : wireOf
      const socket = new WsSocket(webSocket, request.socket, site.sendBufferBytes, toWire)
      sockets.add(socket)
      const listener = site.accept(socket, { url: request.url ?? '', subprotocol })
      webSocket.on('message', (data, binary) => {
        socket.quietSeconds = 0
        listener.onMessage(data as Buffer, binary)
      })
      for (const event of ['ping', 'pong']) {
        webSocket.on(event, () => {
          socket.quietSeconds = 0
          listener.onControlFrame()
        })
      }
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
  // Pinging all of a few thousand sockets would hold every ack up for a tenth of a second.
  const pinger = setInterval(() => {
    for (const socket of sockets) {
      if (++socket.quietSeconds === IDLE_SECONDS / 2) socket.webSocket.ping()
      else if (socket.quietSeconds > IDLE_SECONDS) socket.webSocket.terminate()
    }
  }, 1000)

  return {
    port: (http.address() as AddressInfo).port,
    async close(): Promise<void> {
      clearInterval(pinger)
      const closed = once(http.close(), 'close')
      await waitUntil(() => requests === 0, FINISH_REQUESTS_MS)
      for (const socket of sockets) socket.webSocket.terminate()
      http.closeAllConnections()
      await closed
    },
  }
}
