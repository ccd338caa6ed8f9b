import { BOM, csvLine } from '../spreadsheets/write.js'
import { type Difference, type Effect, MAX_DIFFERENCES_SHOWN } from './schemas.js'

/** Sums differences up, and keeps those that someone should look at first. */
export function effectOf(all: readonly Difference[], skipped: Effect['skipped']): Effect {
  const sums = new Map<string, { pay: bigint; take: bigint; shortfall: bigint }>()
  for (const { item, due, shortfall } of all) {
    const sum = sums.get(item) ?? { pay: 0n, take: 0n, shortfall: 0n }
    sum[due > 0 ? 'pay' : 'take'] += BigInt(Math.abs(due))
    sum.shortfall += BigInt(shortfall)
    sums.set(item, sum)
  }
  const totals = [...sums]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([item, { pay, take, shortfall }]) => ({
      item,
      pay: `${pay}`,
      take: `${take}`,
      shortfall: `${shortfall}`,
    }))
  const differences = all
    .toSorted((a, b) => b.shortfall - a.shortfall || a.due - b.due || (a.player < b.player ? -1 : 1))
    .slice(0, MAX_DIFFERENCES_SHOWN)
  return { totals, players: new Set(all.map(({ player }) => player)).size, differences, skipped }
}

export function* differencesCsv(all: readonly Difference[]): Generator<string> {
  yield BOM + csvLine(['player', 'item', 'due', 'shortfall'])
  for (const { player, item, due, shortfall } of all) yield csvLine([player, item, due, shortfall])
}
