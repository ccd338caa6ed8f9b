import { ACTION_SLOTS, COMPACT_V2, type Subprotocol } from '../protocol/compact.js'
import { LasthitError } from '../protocol/errors.js'
import { type Json, nestsDeeperThan } from '../protocol/json.js'
import { MAX_ACT_BYTES, MAX_FRAME_BYTES, MAX_JSON_DEPTH } from '../protocol/limits.js'
import { type ActMessage, type ClientMessage, clientMessageSchema } from '../protocol/messages.js'
import { parseOrThrow } from '../protocol/values.js'
import { readMessagePack } from './message-pack-reader.js'

const ACT_SHAPE = `A binary act is [seq, slot, action] or [seq, slot], with a seq from 1 and a slot under ${ACTION_SLOTS}.`

/** Turns one connection's frames into messages, or throws what is wrong with them. */
export class FrameDecoder {
  readonly #subprotocol: Subprotocol
  /** As JSON, since a kilobyte of it can take twenty as objects. */
  readonly #slots: string[] = []
  #latest: { readonly slot: number; readonly action: Json } | undefined

  constructor(subprotocol: Subprotocol) {
    this.#subprotocol = subprotocol
  }

  decode(data: Buffer, binary: boolean): ClientMessage {
    if (data.length > MAX_FRAME_BYTES)
      throw new LasthitError('too_large', `A frame may have ${MAX_FRAME_BYTES} bytes.`)
    if (!binary) return this.#decodeText(data)
    if (this.#subprotocol !== COMPACT_V2) throw new LasthitError('bad_frame', 'Send JSON in text frames.')
    return this.#decodeBinary(data)
  }

  #decodeText(data: Buffer): ClientMessage {
    let json: unknown
    try {
      json = JSON.parse(data.toString())
    } catch {
      throw new LasthitError('bad_frame', 'The frame is not JSON.')
    }
    // Each level takes two brackets, so most acts are too short to need a look.
    if (data.length > 2 * MAX_JSON_DEPTH && nestsDeeperThan(json, MAX_JSON_DEPTH))
      throw new LasthitError('too_large', `JSON may nest ${MAX_JSON_DEPTH} deep.`)
    if (this.#subprotocol && Array.isArray(json)) json = { type: 'act', seq: json[0], action: json[1] }
    const message = parseOrThrow(clientMessageSchema, json, 'bad_message')
    if (message.type === 'act') checkActSize(data.length)
    return message
  }

  #decodeBinary(data: Buffer): ActMessage {
    const frame = readMessagePack(data)
    const [seq, slot, action]: readonly Json[] = Array.isArray(frame) && frame.length <= 3 ? frame : []
    if (!isBetween(seq, 1, Number.MAX_SAFE_INTEGER) || !isBetween(slot, 0, ACTION_SLOTS - 1))
      throw new LasthitError('bad_message', ACT_SHAPE)
    if (action !== undefined) this.#keep(slot, action)
    else if (slot !== this.#latest?.slot) this.#recall(slot)
    return { type: 'act', seq, action: this.#latest?.action ?? null }
  }

  #keep(slot: number, action: Json): void {
    const json = JSON.stringify(action)
    // The log keeps it as JSON, which can be six times the size.
    checkActSize(Buffer.byteLength(json))
    this.#slots[slot] = json
    this.#latest = { slot, action }
  }

  #recall(slot: number): void {
    const json = this.#slots[slot]
    if (json === undefined)
      throw new LasthitError('bad_message', `This connection has put no action in slot ${slot}.`)
    this.#latest = { slot, action: JSON.parse(json) }
  }
}

function isBetween(value: unknown, least: number, most: number): value is number {
  return Number.isInteger(value) && (value as number) >= least && (value as number) <= most
}

function checkActSize(bytes: number): void {
  if (bytes > MAX_ACT_BYTES) throw new LasthitError('too_large', `An act may have ${MAX_ACT_BYTES} bytes.`)
}
