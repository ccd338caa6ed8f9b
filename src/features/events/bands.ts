import { z } from 'zod'
import { type Item, itemSchema } from '../../protocol/values.js'

const MAX_BANDS = 100
const MAX_ITEMS = 20
const rankSchema = z.int().min(1).max(1_000_000_000)

const bandSchema = z
  .strictObject({
    minRank: rankSchema.default(1),
    maxRank: rankSchema,
    ...itemSchema.partial().shape,
    items: z.array(itemSchema).min(1).max(MAX_ITEMS).optional().describe('In place of item and amount.'),
  })
  .superRefine((band, context) => {
    const fault = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message })
    if (band.minRank > band.maxRank) fault('maxRank', 'is under minRank, so the band is empty')
    for (const key of ['item', 'amount'] as const) {
      if (band.items && band[key] !== undefined) fault(key, 'can’t stand beside items')
      if (!band.items && band[key] === undefined) fault(key, 'is missing, and there are no items')
    }
  })
export type Band = z.infer<typeof bandSchema>

export const bandsSchema = z
  .array(bandSchema)
  .min(1, 'has no band; leave it out to pay nothing')
  .max(MAX_BANDS)
  .superRefine((bands, context) => {
    for (const [index, { minRank, maxRank }] of bands.slice(0, MAX_BANDS).entries()) {
      const other = bands.findIndex((band) => band.minRank <= maxRank && minRank <= band.maxRank)
      if (other === -1 || other >= index) continue
      context.addIssue({ code: 'custom', path: [index], message: `overlaps band ${other}` })
    }
  })

/** Empty for a rank that is in no band. */
export function itemsFor(bands: readonly Band[], rank: number): Item[] {
  const band = bands.find(({ minRank, maxRank }) => minRank <= rank && rank <= maxRank)
  if (!band) return []
  return band.items ?? [{ item: band.item as string, amount: band.amount as number }]
}

/** Cuts the rewarded ranks of a board of this size into runs of at most `length`. */
export function* runsOf(
  bands: readonly Band[],
  size: number,
  length: number,
): Generator<{ first: number; last: number }> {
  for (const { minRank, maxRank } of bands) {
    const end = Math.min(maxRank, size)
    for (let first = minRank; first <= end; first += length)
      yield { first, last: Math.min(end, first + length - 1) }
  }
}
