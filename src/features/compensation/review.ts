import { createHash } from 'node:crypto'
import { chunksOf } from '../../store/mysql/chunks.js'
import type { Shards } from '../../store/mysql/shards.js'
import { byRow } from '../spreadsheets/fault.js'
import type { SourceFile } from '../spreadsheets/grid.js'
import { Batch } from './batch.js'
import { type Gift, readGifts } from './gift-file.js'
import type { GiftPreview } from './schemas.js'

const STRANGERS_SHOWN = 5
const GIFTS_PER_UPDATE = 1000

export interface Review {
  readonly gifts: readonly Gift[]
  readonly batch: Batch
  /** With every fault. */
  readonly preview: GiftPreview
}

/** Reads a file of gifts, and says what paying it would do. `reason` is for rows that give none. */
export async function reviewGifts(
  shards: Shards,
  name: string,
  source: SourceFile,
  reason = name,
): Promise<Review> {
  const { gifts, faults: inFile, ignored } = await readGifts(source, shards.map, reason)
  const batch = new Batch(shards, name, gifts)
  const { owed, strangers, faults: inBooks } = await batch.preview()
  const faults = byRow([...inFile, ...inBooks])
  const preview = {
    faults,
    faultCount: faults.length,
    digest: faults.length === 0 ? digestOf(name, gifts) : null,
    players: batch.players,
    rows: gifts.length,
    paidBefore: gifts.length - owed.length,
    toPay: sumsOf(owed),
    strangers: { count: strangers.length, sample: strangers.sort().slice(0, STRANGERS_SHOWN) },
    ignoredColumns: ignored,
  }
  return { gifts, batch, preview }
}

function digestOf(name: string, gifts: readonly Gift[]): string {
  const hash = createHash('sha256').update(JSON.stringify(name))
  for (const chunk of chunksOf(gifts, GIFTS_PER_UPDATE)) hash.update(JSON.stringify(chunk))
  return hash.digest('hex').slice(0, 16)
}

function sumsOf(owed: readonly Gift[]): GiftPreview['toPay'] {
  const sums = new Map<string, { amount: bigint; players: number }>()
  for (const { item, amount } of owed) {
    const sum = sums.get(item) ?? { amount: 0n, players: 0 }
    sums.set(item, { amount: sum.amount + BigInt(amount), players: sum.players + 1 })
  }
  return [...sums]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([item, { amount, players }]) => ({ item, amount: String(amount), players }))
}
