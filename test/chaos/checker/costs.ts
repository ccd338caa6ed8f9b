import type { Flag, Item, Outcome, Plan } from './record.js'
import { indexBy, type Row } from './stored.js'
import { listItems } from './told.js'

export type Till = ReturnType<typeof createTill>

const GUARANTEE = 'every cost is used or returned'
/** A hold's ledger rows are numbered from its own number times this. */
const ROWS_PER_HOLD = 16

/** What a log says that players paid for, and which holds it gave up. */
export function createTill({ request: { host, config } }: Plan) {
  const released = new Set<string>()
  const purchases: { player: string; what: string; hold: unknown }[] = []
  return {
    purchases,
    release: (player: string, hold: number) => void released.add(`${player} ${hold}`),
    isReleased: (player: string, hold: unknown) => released.has(`${player} ${hold}`),
    /** `what` is `join` or the type of an action, and has just taken effect. */
    note(player: string, what: string, hold: unknown) {
      if (config.costs?.[what] && (what !== 'join' || player !== host)) purchases.push({ player, what, hold })
    },
  }
}

interface Ending {
  till: Till
  outcome?: Outcome
  contributionOf(player: string): number | undefined
}

/** Holds a battle's costs and refunds in the ledger against what its log says that they bought. */
export function checkCosts(
  { request }: Plan,
  ledger: Row[],
  { till, outcome, contributionOf }: Ending,
  flag: Flag,
) {
  if (!outcome) return
  const { host, config } = request
  const keepsAny = outcome.reason !== 'cancelled' && outcome.reason !== 'void'
  const rows = ledger.map((row) => ({
    ...row,
    hold: `${row.player_id} ${Math.floor(row.source_index / ROWS_PER_HOLD)}`,
  }))
  const rowsOf = indexBy(rows, 'hold')
  const moved = (hold: string, kind: string, sign: number) =>
    listItems(
      rowsOf(hold)
        .filter((row) => row.source_kind === kind)
        .map(({ item, amount }): Item => ({ item, amount: sign * amount })),
    )

  const used = new Set<string>()
  for (const { player, what, hold: number } of till.purchases) {
    const hold = `${player} ${number}`
    const [price, paid] = [listItems(config.costs[what]), moved(hold, 'cost', -1)]
    if (price !== paid) flag(GUARANTEE, `${player} had ${what} for ${paid}, and its price is ${price}`)
    if (used.has(hold)) flag(GUARANTEE, `hold ${hold} paid for two things`)
    if (keepsAny && (what !== 'join' || contributionOf(player) > 0)) used.add(hold)
  }

  const keptForHosting: string[] = []
  for (const hold of new Set(rows.map((row) => row.hold))) {
    const [paid, returned] = [moved(hold, 'cost', -1), moved(hold, 'refund', 1)]
    if (returned === 'nothing' && rowsOf(hold)[0].reason === 'host')
      keptForHosting.push(`${paid} of ${rowsOf(hold)[0].player_id}`)
    else if (used.has(hold) && returned !== 'nothing')
      flag(GUARANTEE, `hold ${hold} was both used and returned`)
    else if (!used.has(hold) && returned !== paid)
      flag(GUARANTEE, `hold ${hold} took ${paid}, was not used, and returned ${returned}`)
  }
  const due = keepsAny && config.costs?.host ? `${listItems(config.costs.host)} of ${host}` : ''
  if (keptForHosting.join(' and ') !== due)
    flag(GUARANTEE, `kept "${keptForHosting.join(' and ')}" for hosting, and not "${due}"`)
}
