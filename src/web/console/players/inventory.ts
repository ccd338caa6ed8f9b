import type { Item } from '../../../protocol/values.js'
import { path } from '../api.js'
import { type Reading, useRead } from '../use-read.js'

export function useInventory(player: string): Reading<{ items: Item[] }> {
  return useRead(path`players/${player}/inventory`)
}

export function amountOf(items: readonly Item[], item: string): number {
  return items.find((one) => one.item === item)?.amount ?? 0
}
