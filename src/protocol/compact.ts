import { Packr } from 'msgpackr'
import type { Patch } from './patch.js'

/** A client that asks for this subprotocol gets binary ticks, and may send an act as `[seq, action]`. */
export const COMPACT_SUBPROTOCOL = 'lasthit.compact.v1'

export type CompactTick = readonly [position: number, timeMs: number, patch: Patch]

const messagePack = new Packr({ useRecords: false, variableMapSize: true })

export function encodeCompactTick(tick: CompactTick): Uint8Array {
  return messagePack.pack(tick)
}

export function decodeCompactTick(frame: Uint8Array): CompactTick {
  return messagePack.unpack(frame)
}
