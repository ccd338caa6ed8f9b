import { z } from 'zod'
import { HOLD_OF_ENTRY } from '../../ledger/holds/hold.js'
import type { Shard } from '../../store/mysql/shard.js'
import { quoted } from '../audit/report.js'
import { isoOf } from './history.js'

export const costLineSchema = z.object({
  for: z.string().describe('host, join, or the type of an action.'),
  item: z.string(),
  amount: z.int().describe('The sum over all payments that are alike.'),
  payments: z.int(),
  status: z.enum(['held', 'used', 'returned']),
  returnedAs: z.string().nullable().describe('unused, cancelled or void.'),
  at: z.iso.datetime().describe('When the latest was paid, or came back.'),
})
type CostLine = z.infer<typeof costLineSchema>

/** What a player paid to a battle, and what became of it. */
export async function readCosts(shard: Shard, battle: string, player: string): Promise<CostLine[]> {
  const rows = await shard.read((db) =>
    db
      .selectFrom((eb) =>
        eb
          .selectFrom('lasthit_ledger')
          .selectAll()
          .select(HOLD_OF_ENTRY.as('hold'))
          .where((where) => where.and({ player_id: player, source_kind: 'cost', source_id: battle }))
          .as('c'),
      )
      .innerJoin('lasthit_holds as h', (join) =>
        join.on('h.player_id', '=', player).on('h.battle_id', '=', battle).onRef('h.hold', '=', 'c.hold'),
      )
      .leftJoin('lasthit_ledger as r', (join) =>
        join
          .on('r.player_id', '=', player)
          .on('r.source_kind', '=', 'refund')
          .on('r.source_id', '=', battle)
          .onRef('r.source_index', '=', 'c.source_index'),
      )
      .select(['c.reason', 'c.item', 'h.status', 'r.reason as returnedAs'])
      .select(({ fn }) => [
        fn.sum<string>('c.amount').as('amount'),
        fn.countAll<number>().as('payments'),
        fn.max(fn.coalesce('r.created_at', 'c.created_at')).as('at'),
      ])
      .groupBy(['c.reason', 'c.item', 'h.status', 'r.reason'])
      .orderBy(({ fn }) => fn.min('c.entry'))
      .execute(),
  )
  return rows.map(({ reason, amount, status, at, ...line }) => ({
    ...line,
    for: reason,
    amount: -Number(amount),
    status: status === 'open' ? 'held' : status,
    at: isoOf(at),
  }))
}

export function describeCost({ for: what, item, amount, status, returnedAs, at }: CostLine): string {
  const fate = {
    held: 'It is held until the battle has settled.',
    used: 'The battle used it.',
    returned: `It came back at ${at} (${returnedAs}).`,
  }
  return `Cost: ${amount} ${quoted(item)} (${what}). ${fate[status]}`
}
