import type { Subprotocol } from '../../protocol/compact.js'
import type { Frame } from '../../protocol/frame.js'

/**
 * A transport gives up on a frame this large without reading it. Frames between `MAX_FRAME_BYTES` and this are
 * read, so that the gateway can say what is wrong.
 */
export const MAX_PAYLOAD_BYTES = 128 * 1024
export const MAX_BODY_BYTES = 1024 * 1024
/** The API refuses more than this with a code. A transport gives up on four times as much by itself. */
export const MAX_HEAD_BYTES = 16 * 1024
/** For a request's head and body to arrive. It is fixed in uWebSockets.js, so ws follows. */
export const REQUEST_MS = 10_000
/** How long a stopping node waits for the requests that it has begun. */
export const FINISH_REQUESTS_MS = 4000
/** A peer that answers no ping for this long is gone. */
export const IDLE_SECONDS = 32

/** One WebSocket. Both methods do nothing once it is closed. */
export interface Socket {
  /** Writes the frames at once. If its peer has left too much unread, it cuts the connection and returns false. */
  send(frames: readonly Frame[]): boolean
  close(code: number, reason: string): void
}

export interface SocketListener {
  /** `data` is valid only during the call. */
  onMessage(data: Buffer, binary: boolean): void
  /** A ping, which the transport has answered, or a pong. */
  onControlFrame(): void
  onClose(): void
}

export interface Upgrade {
  /** The path and the query. */
  readonly url: string
  readonly subprotocol: Subprotocol
}

export type Fetch = (request: Request) => Response | Promise<Response>

export interface Site {
  readonly host: string
  readonly port: number
  readonly sendBufferBytes: number
  readonly compressJson: boolean
  readonly fetch: Fetch
  accept(socket: Socket, upgrade: Upgrade): SocketListener
}

export interface Listening {
  readonly port: number
  /** Stops listening, and finishes the requests that it has. The gateway has closed its sockets by then. */
  close(): Promise<void>
}

export type Transport = (site: Site) => Promise<Listening>
