import { ACTION_SLOTS, COMPACT_V1, COMPACT_V2, decodeCompact, encodeCompact } from '../protocol/compact.js'
import type { FeedMessage } from '../protocol/feed.js'
import type { Json } from '../protocol/json.js'
import type { ServerMessage } from '../protocol/messages.js'
import { applyPatch, applyToArray, type Patch } from '../protocol/patch.js'

/** A compact tick, once it is applied. */
interface Ticked {
  readonly type: 'ticked'
  readonly state: Json
  readonly position: number
  readonly timeMs: number
}

export type Incoming = ServerMessage | FeedMessage | Ticked

type Shown = [state: Json, position: number, timeMs: number]

/** In a buffer of its own, since some WebSockets send all that lies behind a view. */
function toSend(frame: Json[]): Uint8Array<ArrayBuffer> {
  return new Uint8Array(encodeCompact(frame))
}

/** Reads and writes the frames of one connection, since compact ones refer to those before them. */
export class Codec {
  readonly #subprotocol: string
  readonly #slots: string[] = []
  #stored = 0
  #shown: Shown = [null, 0, 0]
  #ack: Json = null

  constructor(subprotocol: string) {
    this.#subprotocol = subprotocol
  }

  /** `action` is JSON text. */
  encodeAct(seq: number, action: string): string | Uint8Array<ArrayBuffer> {
    if (this.#subprotocol === COMPACT_V1) return `[${seq},${action}]`
    if (this.#subprotocol !== COMPACT_V2) return `{"type":"act","seq":${seq},"action":${action}}`
    const known = this.#slots.indexOf(action)
    if (known >= 0) return toSend([seq, known])
    const slot = this.#stored++ % ACTION_SLOTS
    this.#slots[slot] = action
    return toSend([seq, slot, JSON.parse(action)])
  }

  decode(data: string | ArrayBuffer): Incoming[] {
    if (typeof data === 'string') {
      const message: ServerMessage | FeedMessage = JSON.parse(data)
      if (message.type === 'joined') this.#shown = [message.state, message.position, message.clock.timeMs]
      return [message]
    }
    const frame = decodeCompact(new Uint8Array(data))
    if (Array.isArray(frame[0])) return frame.map((patch) => this.#nextAck(patch as Patch))
    this.#shown = this.#afterTick(frame)
    const [state, position, timeMs] = this.#shown
    return [{ type: 'ticked', state, position, timeMs }]
  }

  #afterTick(frame: Json[]): Shown {
    if (this.#subprotocol === COMPACT_V2) return applyToArray(this.#shown, frame) as Shown
    const [position, timeMs, patch] = frame as [number, number, Patch]
    return [applyPatch(this.#shown[0], patch), position, timeMs]
  }

  #nextAck(patch: Patch): Incoming {
    this.#ack = applyPatch(this.#ack, patch)
    // A copy, since the game may change a result that the next ack builds on.
    return { type: 'ack', ...JSON.parse(JSON.stringify(this.#ack)) }
  }
}
