import type { Breach, Outcome } from './record.js'
import type { Stored } from './stored.js'

interface Reading {
  clock: { timeMs: number }
  outcome: Outcome | null
}

export interface MaintenanceRecord {
  /** Created before it began, while it began, and after. */
  raids: string[]
  killedDuring: string[]
  /** What the API said of each raid, twice during the maintenance. In between, a player tried a lethal hit. */
  readings: Reading[][]
}

export function checkMaintenance({ raids, readings }: MaintenanceRecord, { ledger }: Stored): Breach[] {
  const breaches: Breach[] = []
  for (const [index, id] of raids.entries()) {
    const [first, second] = readings.map((reading) => reading[index])
    if (second.outcome || second.clock.timeMs !== first.clock.timeMs)
      breaches.push({ guarantee: 'maintenance stops every battle', what: `${id} went on` })
    const grants = ledger.filter(({ source_id }) => source_id === id).length
    if (grants !== 1) breaches.push({ guarantee: 'exactly once', what: `${id} paid ${grants} grants` })
  }
  return breaches
}
