import { type CompactTick, encodeCompactTick, encodeCompactV1 } from './compact.js'
import { wellFormedJson } from './json.js'
import type { ServerMessage } from './messages.js'

/** A message for many sockets, encoded once. */
export class SharedFrame {
  readonly payload: Uint8Array
  readonly binary: boolean
  /** What a client of the first compact subprotocol gets in its place, if that differs. */
  readonly forV1: SharedFrame | undefined
  /** The payload with its WebSocket header, kept here by a transport that builds headers itself. */
  wire: Uint8Array | undefined

  constructor(payload: Uint8Array, binary: boolean, forV1?: SharedFrame) {
    this.payload = payload
    this.binary = binary
    this.forV1 = forV1
  }
}

/** A string is one text frame. */
export type Outgoing = string | SharedFrame

export function encodeMessage(message: ServerMessage): string {
  return JSON.stringify(message)
}

export function shareMessage(message: ServerMessage): SharedFrame {
  return shareJson(encodeMessage(message))
}

export function shareJson(json: string): SharedFrame {
  return new SharedFrame(Buffer.from(wellFormedJson(json)), false)
}

export function shareCompactTick(tick: CompactTick): SharedFrame {
  const v1 = encodeCompactV1(tick)
  return new SharedFrame(encodeCompactTick(tick), true, v1 && new SharedFrame(v1, true))
}
