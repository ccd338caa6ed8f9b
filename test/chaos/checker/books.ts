import type { Flag, RunRecord } from './record.js'
import { indexBy, type Stored } from './stored.js'
import { listItems } from './told.js'

/** Adds each player's ledger up, and holds it against their balances and what the API says that they have. */
export function checkBooks(
  { inventories }: Pick<RunRecord, 'inventories'>,
  { ledger, balances }: Stored,
  flag: Flag,
) {
  const [entriesOf, balancesOf] = [indexBy(ledger, 'player_id'), indexBy(balances, 'player_id')]
  const named = [...ledger, ...balances].map((row) => row.player_id)
  for (const player of new Set([...Object.keys(inventories), ...named])) {
    const sums = new Map<string, number>()
    for (const { entry, item, amount } of entriesOf(player).toSorted((a, b) => a.entry - b.entry)) {
      sums.set(item, (sums.get(item) ?? 0) + amount)
      if (sums.get(item) < 0)
        flag('the books balance', `${player} had ${sums.get(item)} ${item} after entry ${entry}`)
    }
    const held = (items) => listItems(items.filter(({ amount }) => amount !== 0))
    const added = held([...sums].map(([item, amount]) => ({ item, amount })))
    const claims = { balances: balancesOf(player), inventory: inventories[player] ?? [] }
    for (const [source, items] of Object.entries(claims)) {
      if (held(items) === added) continue
      flag('the books balance', `${player} has ${added} by the ledger, and ${held(items)} by the ${source}`)
    }
    if (new Set([...entriesOf(player), ...balancesOf(player)].map(({ shard }) => shard)).size > 1) {
      flag('exactly once', `${player} has books on more than one shard`)
    }
  }
}
