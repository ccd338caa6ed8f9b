import { LasthitError } from '../protocol/errors.js'
import type { Json } from '../protocol/json.js'
import { MAX_JSON_DEPTH } from '../protocol/limits.js'

/**
 * Reads a client's MessagePack, and only the types that JSON has. msgpackr is not for strangers' bytes: its
 * extensions, which make regular expressions, sets and compiled readers, can't be turned off.
 */
export function readMessagePack(bytes: Buffer): Json {
  const reader = new Reader(bytes)
  const value = reader.value(MAX_JSON_DEPTH)
  if (!reader.done) throw malformed('goes on after its value')
  return value
}

function malformed(why: string): LasthitError {
  return new LasthitError('bad_frame', `The MessagePack ${why}.`)
}

class Reader {
  readonly #bytes: Buffer
  #at = 0

  constructor(bytes: Buffer) {
    this.#bytes = bytes
  }

  get done(): boolean {
    return this.#at === this.#bytes.length
  }

  value(levels: number): Json {
    const bytes = this.#bytes
    const head = bytes[this.#take(1)] as number
    if (head < 0x80) return head
    if (head < 0x90) return this.#map(head - 0x80, levels)
    if (head < 0xa0) return this.#list(head - 0x90, levels)
    if (head < 0xc0) return this.#text(head - 0xa0)
    if (head >= 0xe0) return head - 0x100
    if (head === 0xc0) return null
    if (head === 0xc2 || head === 0xc3) return head === 0xc3
    if (head === 0xca) return finite(bytes.readFloatBE(this.#take(4)))
    if (head === 0xcb) return finite(bytes.readDoubleBE(this.#take(8)))
    if (head >= 0xcc && head <= 0xce) return this.#unsigned(1 << (head - 0xcc))
    if (head === 0xcf) return Number(bytes.readBigUInt64BE(this.#take(8)))
    if (head >= 0xd0 && head <= 0xd2) return this.#signed(1 << (head - 0xd0))
    if (head === 0xd3) return Number(bytes.readBigInt64BE(this.#take(8)))
    if (head >= 0xd9 && head <= 0xdb) return this.#text(this.#unsigned(1 << (head - 0xd9)))
    if (head === 0xdc || head === 0xdd) return this.#list(this.#unsigned(2 << (head - 0xdc)), levels)
    if (head === 0xde || head === 0xdf) return this.#map(this.#unsigned(2 << (head - 0xde)), levels)
    throw malformed(`has the type 0x${head.toString(16)}, which JSON lacks`)
  }

  /** Returns where the bytes start. */
  #take(count: number): number {
    this.#at += count
    if (this.#at > this.#bytes.length) throw malformed('is cut short')
    return this.#at - count
  }

  #unsigned(size: number): number {
    return this.#bytes.readUIntBE(this.#take(size), size)
  }

  #signed(size: number): number {
    return this.#bytes.readIntBE(this.#take(size), size)
  }

  #text(size: number): string {
    return this.#bytes.toString('utf8', this.#take(size), this.#at)
  }

  #list(count: number, levels: number): Json[] {
    if (levels === 0) throw new LasthitError('too_large', `MessagePack may nest ${MAX_JSON_DEPTH} deep.`)
    const list: Json[] = []
    while (list.length < count) list.push(this.value(levels - 1))
    return list
  }

  #map(count: number, levels: number): Json {
    const flat = this.#list(2 * count, levels)
    const entries: [string, Json][] = []
    for (let at = 0; at < flat.length; at += 2) {
      const key = flat[at]
      if (typeof key !== 'string') throw malformed('has a key that is not text')
      entries.push([key, flat[at + 1] as Json])
    }
    // An assignment would take the key `__proto__` for the prototype.
    return Object.fromEntries(entries)
  }
}

function finite(number: number): number {
  if (!Number.isFinite(number)) throw malformed(`has the number ${number}, which JSON lacks`)
  return number
}
