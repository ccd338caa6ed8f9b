import type { UsedHolds } from '../engine/holds.js'
import type { Payment } from '../engine/log-format.js'
import type { Item } from '../protocol/values.js'

/** How much each player has of each item. */
export type Inventory = Readonly<Record<string, number>>

/** What the players of a test have, and what its battle holds of that. It stands in for their shards. */
export class Inventories {
  readonly #balances = new Map<string, Map<string, number>>()
  readonly #holds = new Map<number, { player: string; items: readonly Item[] }>()
  #lastHold = 0

  constructor(start: Readonly<Record<string, Inventory>>) {
    for (const [player, items] of Object.entries(start))
      this.#balances.set(player, new Map(Object.entries(items)))
  }

  of(player: string): Inventory {
    return Object.fromEntries([...(this.#balances.get(player) ?? [])].filter(([, amount]) => amount !== 0))
  }

  add(player: string, items: readonly Item[]): void {
    const balances = this.#balances.get(player) ?? new Map()
    for (const { item, amount } of items) balances.set(item, (balances.get(item) ?? 0) + amount)
    this.#balances.set(player, balances)
  }

  take(player: string, items: readonly Item[]): Payment {
    const left = new Map(this.#balances.get(player))
    for (const { item, amount } of items) {
      const held = left.get(item) ?? 0
      if (held < amount)
        return {
          code: 'insufficient_balance',
          message: `${player} has ${held} of ${item}, and needs ${amount}`,
        }
      left.set(item, held - amount)
    }
    this.#balances.set(player, left)
    this.#holds.set(++this.#lastHold, { player, items })
    return this.#lastHold
  }

  giveBack(hold: number): void {
    const taken = this.#holds.get(hold)
    if (taken) this.add(taken.player, taken.items)
    this.#holds.delete(hold)
  }

  settle(used: UsedHolds = []): void {
    for (const hold of used.flatMap(([, holds]) => holds)) this.#holds.delete(hold)
    for (const hold of this.#holds.keys()) this.giveBack(hold)
  }
}
