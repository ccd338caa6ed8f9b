import { wellFormedJson } from './json.js'
import type { ServerMessage } from './messages.js'

/** A message for many sockets, encoded once. */
export class SharedFrame {
  readonly payload: Uint8Array
  readonly binary: boolean
  /** Where its one reader's secret begins. Compressed together with others' text, its size would give it away. */
  readonly secretFrom: number | undefined
  /** The payload with its WebSocket header, kept here by a transport that builds headers itself. */
  wire: Uint8Array | undefined

  constructor(payload: Uint8Array, binary: boolean, secretFrom?: number) {
    this.payload = payload
    this.binary = binary
    this.secretFrom = secretFrom
  }
}

/** A string is one text frame. */
export type Frame = string | SharedFrame

/** An ack before it is encoded for its connection. `answer` is its `result` or `error`, as a JSON member. */
export interface Answer {
  readonly seq: number
  readonly answer: string
}

export type Outgoing = Frame | Answer

export function encodeMessage(message: ServerMessage): string {
  return JSON.stringify(message)
}

export function shareMessage(message: ServerMessage): SharedFrame {
  return shareJson(encodeMessage(message))
}

/** One text frame, made of what anybody may see and then a secret. */
export function frameWithSecret(shown: string, secret: string): SharedFrame {
  const start = wellFormedJson(shown)
  return new SharedFrame(Buffer.from(start + wellFormedJson(secret)), false, Buffer.byteLength(start))
}

export function shareJson(json: string): SharedFrame {
  return new SharedFrame(Buffer.from(wellFormedJson(json)), false)
}
