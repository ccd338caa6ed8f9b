import { Packr } from 'msgpackr'
import type { Json } from './json.js'

/** Ticks, acks and acts in MessagePack. */
export const COMPACT_V2 = 'lasthit.compact.v2'
/** Ticks in MessagePack, with an integer past 32 bits as a float64, and acts as the text `[seq, action]`. */
export const COMPACT_V1 = 'lasthit.compact.v1'
/** The better first. */
export const SUBPROTOCOLS = [COMPACT_V2, COMPACT_V1] as const
/** How many actions a connection can keep on the server, to send them again by number. */
export const ACTION_SLOTS = 16

/** Empty for plain JSON. */
export type Subprotocol = (typeof SUBPROTOCOLS)[number] | ''

const messagePack = new Packr({ useRecords: false, variableMapSize: true, int64AsType: 'number' })

export function chooseSubprotocol(offered: readonly string[]): Subprotocol {
  return SUBPROTOCOLS.find((name) => offered.includes(name)) ?? ''
}

export function encodeCompact(frame: readonly Json[]): Uint8Array {
  return messagePack.pack(adapt(frame))
}

export function encodeCompactV1(frame: readonly Json[]): Uint8Array {
  return messagePack.pack(frame)
}

/** Only for frames from a node. */
export function decodeCompact(frame: Uint8Array): Json[] {
  return messagePack.unpack(frame)
}

/** msgpackr writes an int64 only for a BigInt, and takes an object with the key `constructor` for a class. */
function needsAdapting(value: unknown): boolean {
  if (typeof value === 'number')
    return (value >= 2 ** 32 || value < -(2 ** 31)) && Number.isSafeInteger(value)
  if (typeof value !== 'object' || value === null) return false
  if (Array.isArray(value)) return value.some(needsAdapting)
  return value.constructor !== Object || Object.values(value).some(needsAdapting)
}

function adapt(value: unknown): unknown {
  if (!needsAdapting(value)) return value
  if (typeof value === 'number') return BigInt(value)
  if (Array.isArray(value)) return value.map(adapt)
  return new Map(Object.entries(value as object).map(([key, child]) => [key, adapt(child)]))
}
