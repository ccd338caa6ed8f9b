import type { ServerMessage } from './messages.js'

/** A message for many sockets, encoded once. */
export class SharedFrame {
  readonly payload: Uint8Array
  readonly binary: boolean
  /** The payload with its WebSocket header, kept here by a transport that builds headers itself. */
  wire: Uint8Array | undefined

  constructor(payload: Uint8Array, binary: boolean) {
    this.payload = payload
    this.binary = binary
  }
}

/** A string is one text frame. */
export type Outgoing = string | SharedFrame

export function encodeMessage(message: ServerMessage): string {
  return JSON.stringify(message)
}

export function shareMessage(message: ServerMessage): SharedFrame {
  return new SharedFrame(Buffer.from(encodeMessage(message)), false)
}
