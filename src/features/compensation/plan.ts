import { REVERSED_BY } from '../../ledger/entries.js'
import type { Db } from '../../store/mysql/tables.js'
import type { Fault } from '../spreadsheets/fault.js'
import type { Gift } from './gift-file.js'

/** One player's rows of a file. */
export interface Recipient {
  readonly player: string
  readonly gifts: readonly Gift[]
}

/** What a batch still owes one player. */
export interface Plan {
  readonly player: string
  readonly owed: readonly Gift[]
  /** How many rows the batch has in the player's ledger. */
  readonly written: number
  readonly faults: readonly Fault[]
}

interface Given {
  readonly player_id: string
  readonly entry: number
  readonly item: string
  readonly amount: number
  readonly reversedBy: number | null
}

/** Compares the file with the ledger, which is the only record of a batch. A row's place in the file means nothing. */
export async function planGifts(db: Db, batch: string, recipients: readonly Recipient[]): Promise<Plan[]> {
  const given = await db
    .selectFrom('lasthit_ledger as l')
    .select(['player_id', 'entry', 'item', 'amount', REVERSED_BY.as('reversedBy')])
    .where(
      'player_id',
      'in',
      recipients.map(({ player }) => player),
    )
    .where('source_kind', '=', 'compensation')
    .where('source_id', '=', batch)
    .execute()
  return recipients.map((recipient) =>
    planOne(
      recipient,
      given.filter((row) => row.player_id === recipient.player),
    ),
  )
}

function planOne({ player, gifts }: Recipient, given: readonly Given[]): Plan {
  const matches = (gift: Gift, row: Given): boolean => gift.item === row.item && gift.amount === row.amount
  // A gift that was reversed stays done, or each later run would undo the reversal.
  const owed = gifts.filter((gift) => !given.some((row) => matches(gift, row)))
  // Paid and since edited out of the file: paying its replacement as well would give the player both.
  const replaced = given.find((row) => row.reversedBy === null && !gifts.some((gift) => matches(gift, row)))
  const faults = owed.flatMap(({ row }) => {
    if (!replaced) return []
    const { amount, item, entry } = replaced
    const message = `this batch gave ${player} ${amount} ${item}, which the file no longer says. Put that back, or reverse their entry ${entry}`
    return [{ row, message }]
  })
  return { player, owed: replaced ? [] : owed, written: given.length, faults }
}
