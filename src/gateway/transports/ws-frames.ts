import { constants, deflateRawSync } from 'node:zlib'
import type { Frame, SharedFrame } from '../../protocol/frame.js'
import { COMPRESS_FROM_BYTES } from './compression.js'

const [TEXT, BINARY, COMPRESSED_TEXT] = [0x81, 0x82, 0xc1]
/** A flush ends in four fixed bytes, which RFC 7692 leaves out. */
const FLUSH_BYTES = 4
const NOTHING = new Uint8Array(0)

/** A frame with its header written, and room for the payload at its end. */
function allocate(first: number, length: number): Buffer {
  const lengthBytes = length < 126 ? 0 : length < 65_536 ? 2 : 8
  const wire = Buffer.allocUnsafe(2 + lengthBytes + length)
  wire[0] = first
  wire[1] = lengthBytes === 0 ? length : lengthBytes === 2 ? 126 : 127
  if (lengthBytes === 2) wire.writeUInt16BE(length, 2)
  if (lengthBytes === 8) wire.writeBigUInt64BE(BigInt(length), 2)
  return wire
}

function withHeader(first: number, payload: Uint8Array): Uint8Array {
  const wire = allocate(first, payload.length)
  wire.set(payload, wire.length - payload.length)
  return wire
}

/** The bytes of a WebSocket frame. Those of a shared one are built once. */
export function wireOf(frame: Frame): Uint8Array {
  if (typeof frame !== 'string') {
    frame.wire ??= withHeader(frame.binary ? BINARY : TEXT, frame.payload)
    return frame.wire
  }
  const length = Buffer.byteLength(frame)
  const wire = allocate(TEXT, length)
  wire.write(frame, wire.length - length)
  return wire
}

/** No part refers back to another. */
function compress(parts: readonly (string | Uint8Array)[], dictionary?: Uint8Array): Uint8Array {
  const options = { level: constants.Z_BEST_SPEED, finishFlush: constants.Z_SYNC_FLUSH, dictionary }
  const blocks = Buffer.concat(parts.map((part) => deflateRawSync(part, options)))
  return withHeader(COMPRESSED_TEXT, blocks.subarray(0, -FLUSH_BYTES))
}

function partsOf(frame: Frame): (string | Uint8Array)[] {
  if (typeof frame === 'string') return [frame]
  return [frame.payload.subarray(0, frame.secretFrom), frame.payload.subarray(frame.secretFrom)]
}

interface Copies {
  bytes: number
  /** By the payload that they refer back to. */
  readonly wires: WeakMap<Uint8Array, Uint8Array>
}

/**
 * permessage-deflate with no compressor for each socket. A shared frame refers back only to the one before it,
 * so it is compressed once for all who had that one, and once for the rest.
 */
export class SharedCompressor {
  readonly #copies = new WeakMap<SharedFrame, Copies>()

  /** Returns the `wireOf` for one socket, all of whose frames are text. */
  forSocket(): (frame: Frame) => Uint8Array {
    let previous: Uint8Array = NOTHING
    return (frame) => {
      if (typeof frame === 'string' || frame.secretFrom !== undefined) {
        const { length } = typeof frame === 'string' ? frame : frame.payload
        if (length < COMPRESS_FROM_BYTES) return wireOf(frame)
        previous = NOTHING
        return compress(partsOf(frame))
      }
      const wire = this.#compressed(frame, previous)
      previous = wire ? frame.payload : NOTHING
      return wire ?? wireOf(frame)
    }
  }

  #compressed(frame: SharedFrame, previous: Uint8Array): Uint8Array | undefined {
    const copies = this.#copies.get(frame) ?? { bytes: 0, wires: new WeakMap() }
    if (copies.bytes === 0) this.#copies.set(frame, copies)
    copies.bytes += frame.payload.length
    if (copies.bytes < COMPRESS_FROM_BYTES) return undefined
    if (!copies.wires.has(previous)) copies.wires.set(previous, compress([frame.payload], previous))
    return copies.wires.get(previous)
  }
}
