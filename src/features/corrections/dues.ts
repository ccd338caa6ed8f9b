import type { Grant } from '../../engine/verdict.js'
import { REVERSED_BY } from '../../ledger/entries.js'
import type { Db } from '../../store/mysql/tables.js'
import type { Claim } from './rejudge.js'

/** What a correction has still to move for one player and one battle. */
export interface Dues {
  readonly claim: Claim
  /** The battle's own grants are not delivered yet. */
  readonly pending: boolean
  /** By item, and never 0. Negative for what is to be taken. */
  readonly amounts: ReadonlyMap<string, number>
  /** How many rows corrections of this battle have in the player's ledger. */
  readonly written: number
}

/** Compares claims, all of one shard, with the ledger. It leaves out the players whom this or a later correction is done with. */
export async function readDues(
  db: Db,
  battle: string,
  number: number,
  claims: readonly Claim[],
): Promise<Dues[]> {
  const players = claims.map(({ player }) => player)
  const among = async (table: 'lasthit_results' | 'lasthit_corrected_items'): Promise<Set<string>> => {
    const rows = await db
      .selectFrom(table)
      .select('player_id')
      .where('player_id', 'in', players)
      .where('battle_id', '=', battle)
      .$if(table === 'lasthit_corrected_items', (query) => query.where('number', '>=', number))
      .execute()
    return new Set(rows.map((row) => row.player_id))
  }
  const [paid, done] = [await among('lasthit_results'), await among('lasthit_corrected_items')]
  const ledger = await db
    .selectFrom('lasthit_ledger as l')
    .select(['player_id', 'source_kind', 'source_index', 'item', 'amount', REVERSED_BY.as('reversedBy')])
    .where('player_id', 'in', players)
    .where('source_kind', 'in', ['battle', 'correction'])
    .where('source_id', '=', battle)
    .execute()

  return claims
    .filter(({ player }) => !done.has(player))
    .map((claim) => {
      const rows = ledger.filter((row) => row.player_id === claim.player)
      const reversed = rows.filter((row) => row.reversedBy !== null).map((row) => row.source_index)
      const earlier = rows.filter((row) => row.source_kind === 'correction')
      const pending = claim.granted !== undefined && !paid.has(claim.player)
      return { claim, pending, amounts: amountsDue(claim, reversed, earlier), written: earlier.length }
    })
}

function amountsDue(
  { granted = [], right }: Claim,
  reversedIndexes: readonly number[],
  corrected: readonly { item: string; amount: number }[],
): Map<string, number> {
  const [had, owed] = [bySlot(granted), bySlot(right)]
  // Whoever reversed a grant has dealt with it, so neither it nor its right counterpart is looked at.
  for (const slot of [...had.keys()].filter((_, index) => reversedIndexes.includes(index))) {
    had.delete(slot)
    owed.delete(slot)
  }
  const amounts = new Map<string, number>()
  for (const { item, amount } of owed.values()) amounts.set(item, (amounts.get(item) ?? 0) + amount)
  for (const { item, amount } of [...had.values(), ...corrected])
    amounts.set(item, (amounts.get(item) ?? 0) - amount)
  return new Map([...amounts].filter(([, amount]) => amount !== 0))
}

/** Pairs the grants of two tables: the second `gem` of a tier in one is the second in the other. */
function bySlot(grants: readonly Grant[]): Map<string, Grant> {
  const counts = new Map<string, number>()
  return new Map(
    grants.map((grant) => {
      const kind = JSON.stringify([grant.tier, grant.item])
      counts.set(kind, (counts.get(kind) ?? 0) + 1)
      return [`${kind} ${counts.get(kind)}`, grant]
    }),
  )
}

/** What the players, all of one shard, hold of the items that are due. */
export async function readHeld(
  db: Db,
  dues: readonly Dues[],
): Promise<(player: string, item: string) => number> {
  const items = new Set(dues.flatMap(({ amounts }) => [...amounts.keys()]))
  if (items.size === 0) return () => 0
  const rows = await db
    .selectFrom('lasthit_balances')
    .select(['player_id', 'item', 'amount'])
    .where(
      'player_id',
      'in',
      dues.map(({ claim }) => claim.player),
    )
    .where('item', 'in', [...items])
    .execute()
  const held = new Map(rows.map((row) => [JSON.stringify([row.player_id, row.item]), row.amount]))
  return (player, item) => Math.max(0, held.get(JSON.stringify([player, item])) ?? 0)
}
