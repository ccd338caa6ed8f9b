import { Packr } from 'msgpackr'
import type { Patch } from './patch.js'

/** A client that asks for this subprotocol gets binary ticks, and may send an act as `[seq, action]`. */
export const COMPACT_SUBPROTOCOL = 'lasthit.compact.v2'
/** The same, except that an integer past 32 bits is a float64. Its clients can't read an int64. */
export const COMPACT_V1 = 'lasthit.compact.v1'
/** The better first. */
export const SUBPROTOCOLS = [COMPACT_SUBPROTOCOL, COMPACT_V1]

export type CompactTick = readonly [position: number, timeMs: number, patch: Patch]

const messagePack = new Packr({ useRecords: false, variableMapSize: true, int64AsType: 'number' })

/** Empty if the client offers none that a node speaks. */
export function chooseSubprotocol(offered: readonly string[]): string {
  return SUBPROTOCOLS.find((name) => offered.includes(name)) ?? ''
}

export function encodeCompactTick(tick: CompactTick): Uint8Array {
  return messagePack.pack(hasWideInteger(tick) ? widen(tick) : tick)
}

/** Undefined for most ticks, which both versions write alike. */
export function encodeCompactV1(tick: CompactTick): Uint8Array | undefined {
  return hasWideInteger(tick) ? messagePack.pack(tick) : undefined
}

export function decodeCompactTick(frame: Uint8Array): CompactTick {
  return messagePack.unpack(frame)
}

function hasWideInteger(value: unknown): boolean {
  if (typeof value === 'number')
    return (value >= 2 ** 32 || value < -(2 ** 31)) && Number.isSafeInteger(value)
  if (typeof value !== 'object' || value === null) return false
  return (Array.isArray(value) ? value : Object.values(value)).some(hasWideInteger)
}

/** msgpackr writes an int64 only for a BigInt. */
function widen(value: unknown): unknown {
  if (!hasWideInteger(value)) return value
  if (typeof value === 'number') return BigInt(value)
  if (Array.isArray(value)) return value.map(widen)
  return Object.fromEntries(Object.entries(value as object).map(([key, child]) => [key, widen(child)]))
}
