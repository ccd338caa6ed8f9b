import type { Outgoing } from '../../protocol/frame.js'

/**
 * A transport gives up on a frame this large without reading it. Frames between `MAX_FRAME_BYTES` and this are
 * read, so that the gateway can say what is wrong.
 */
export const MAX_PAYLOAD_BYTES = 128 * 1024
export const MAX_BODY_BYTES = 1024 * 1024
/** A peer that answers no ping for this long is gone. */
export const IDLE_SECONDS = 32

/** One WebSocket. Both methods do nothing once it is closed. */
export interface Socket {
  /** Writes the frames at once, or cuts the connection if its peer has left too much unread. */
  send(frames: readonly Outgoing[]): void
  close(code: number, reason: string): void
}

export interface SocketListener {
  /** `data` is valid only during the call. */
  onMessage(data: Buffer, binary: boolean): void
  onClose(): void
}

export interface Upgrade {
  /** The path and the query. */
  readonly url: string
  /** Whether the client asked for the compact subprotocol. */
  readonly compact: boolean
}

export interface Site {
  readonly host: string
  readonly port: number
  readonly sendBufferBytes: number
  fetch(request: Request): Response | Promise<Response>
  accept(socket: Socket, upgrade: Upgrade): SocketListener
}

export interface Listening {
  readonly port: number
  /** Stops listening. The gateway has closed its sockets by then. */
  close(): Promise<void>
}

export type Transport = (site: Site) => Promise<Listening>
