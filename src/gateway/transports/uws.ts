import type * as Uws from 'uWebSockets.js'
import { chooseSubprotocol } from '../../protocol/compact.js'
import { LasthitError } from '../../protocol/errors.js'
import type { Frame } from '../../protocol/frame.js'
import { waitUntil } from '../../runtime/deadline.js'
import { COMPRESS_FROM_BYTES, compresses } from './compression.js'
import {
  FINISH_REQUESTS_MS,
  IDLE_SECONDS,
  type Listening,
  MAX_HEAD_BYTES,
  MAX_PAYLOAD_BYTES,
  type Site,
  type Socket,
  type SocketListener,
  type Upgrade,
} from './transport.js'
import { serveHttp } from './uws-http.js'

const INSTALL = 'npm install --allow-git=all uNetworking/uWebSockets.js#v20.71.0'
const NEEDS = 'Node 22, 24 or 26, and glibc 2.38 on Linux'
const MAX_HEADER_BYTES = 10

interface Attached {
  upgrade: Upgrade
  socket?: UwsSocket
  listener?: SocketListener
}

class UwsSocket implements Socket {
  /** Using a closed socket throws. */
  open = true
  readonly #native: Uws.WebSocket<Attached>
  readonly #limitBytes: number
  #mostBufferedBytes = 0

  constructor(native: Uws.WebSocket<Attached>, limitBytes: number) {
    this.#native = native
    this.#limitBytes = limitBytes
  }

  send(frames: readonly Frame[]): boolean {
    if (!this.open) return true
    // Asking costs a native call, so it is done only when the buffer could have passed the limit.
    if (this.#mostBufferedBytes > this.#limitBytes) this.#mostBufferedBytes = this.#native.getBufferedAmount()
    if (this.#mostBufferedBytes > this.#limitBytes) {
      this.#native.close()
      return false
    }
    if (frames.length === 1) this.#write(frames)
    else this.#native.cork(() => this.#write(frames))
    return true
  }

  #write(frames: readonly Frame[]): void {
    for (const frame of frames) {
      const isText = typeof frame === 'string'
      // A UTF-16 unit takes at most three bytes.
      this.#mostBufferedBytes += MAX_HEADER_BYTES + (isText ? frame.length * 3 : frame.payload.length)
      // uWebSockets.js would compress a shared frame again for each socket, and a secret with the rest, so those go as they are.
      if (isText) this.#native.send(frame, false, frame.length >= COMPRESS_FROM_BYTES)
      else this.#native.send(frame.payload, frame.binary)
    }
  }

  close(code: number, reason: string): void {
    if (this.open) this.#native.end(code, reason)
  }
}

async function loadNative(): Promise<typeof Uws> {
  const missing = (why: string): LasthitError =>
    new LasthitError(
      'no_uws',
      `LASTHIT_TRANSPORT=uws needs the native uWebSockets.js (${why}). Install it: ${INSTALL}\nThat version needs ${NEEDS}. Elsewhere, use LASTHIT_TRANSPORT=ws.`,
    )
  // It is read as the module loads. The default, 4 KiB, is less than a browser's cookies can be.
  process.env.UWS_HTTP_MAX_HEADERS_SIZE ??= String(4 * MAX_HEAD_BYTES)
  const loaded = await import('uWebSockets.js').catch((error) => {
    throw missing(error.code ?? error.message)
  })
  const uws = (loaded as unknown as { default: typeof Uws }).default
  if (!String(uws.App).includes('[native code]')) throw missing('this copy has no binary for this Node')
  return uws
}

export async function listenUws(site: Site): Promise<Listening> {
  const uws = await loadNative()
  const app = uws.App()
  app.ws<Attached>('/*', {
    maxPayloadLength: MAX_PAYLOAD_BYTES,
    idleTimeout: IDLE_SECONDS,
    // Past its own limit uWebSockets.js drops messages silently, so `send` keeps the limit instead.
    maxBackpressure: 0,
    compression: uws.SHARED_COMPRESSOR,
    upgrade(response, request, context): void {
      const offered = request.getHeader('sec-websocket-protocol').split(',')
      const subprotocol = chooseSubprotocol(offered.map((name) => name.trim()))
      const upgrade = { url: `${request.getUrl()}?${request.getQuery() ?? ''}`, subprotocol }
      const key = request.getHeader('sec-websocket-key')
      const offer = request.getHeader('sec-websocket-extensions')
      const extensions = compresses(site, subprotocol, offer) ? offer : ''
      response.upgrade<Attached>({ upgrade }, key, subprotocol, extensions, context)
    },
    open(native): void {
      const attached = native.getUserData()
      attached.socket = new UwsSocket(native, site.sendBufferBytes)
      attached.listener = site.accept(attached.socket, attached.upgrade)
    },
    message: (native, data, binary) => native.getUserData().listener?.onMessage(Buffer.from(data), binary),
    ping: (native) => native.getUserData().listener?.onControlFrame(),
    pong: (native) => native.getUserData().listener?.onControlFrame(),
    close(native): void {
      const attached = native.getUserData()
      if (attached.socket) attached.socket.open = false
      // Later, as with ws: this runs inside `send` and `close`, and for a refusal even before `accept` returns.
      queueMicrotask(() => attached.listener?.onClose())
    },
  })
  let requests = 0
  let closed = false
  app.any('/*', (response, request) => {
    // A connection that was kept alive outlasts the listening socket.
    if (closed) return void response.close()
    requests++
    void serveHttp(site, response, request).finally(() => requests--)
  })

  const listenSocket = await new Promise<Uws.us_listen_socket | false>((resolve) => {
    // Without this flag a second process would share the port silently.
    const exclusive = (uws as unknown as { LIBUS_LISTEN_EXCLUSIVE_PORT: number }).LIBUS_LISTEN_EXCLUSIVE_PORT
    const listen = app.listen as (...args: unknown[]) => void
    listen.call(app, site.host, site.port, exclusive, resolve)
  })
  if (!listenSocket) throw new LasthitError('cannot_listen', `Can't listen on ${site.host}:${site.port}`)
  return {
    port: uws.us_socket_local_port(listenSocket),
    async close(): Promise<void> {
      uws.us_listen_socket_close(listenSocket)
      await waitUntil(() => requests === 0, FINISH_REQUESTS_MS)
      closed = true
    },
  }
}
