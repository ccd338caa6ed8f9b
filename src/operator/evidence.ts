import { z } from 'zod'
import type { RuleBook } from '../battle/rule-book.js'
import { readBattle } from '../battle/store/battle-rows.js'
import type { Shard } from '../mysql/shard.js'
import type { Shards } from '../mysql/shards.js'
import { outcomeSchema } from '../protocol/messages.js'
import { grantSchema } from '../webhooks/event.js'
import { isoOf, loggedActionSchema, loggedOrderSchema, logStateSchema, readHistory } from './history.js'
import type { Outages } from './outages.js'

const lateSchema = z.object({
  at: z.iso.datetime(),
  byMs: z.int().describe('How long after the end.'),
  source: z
    .enum(['log', 'node'])
    .describe('The log’s stamp, or the clock of the node as it refused the action.'),
})

/** What the battle's shard holds. */
const recordSchema = z.object({
  rules: z.string(),
  version: z.int(),
  status: z.enum(['running', 'paused', 'closing', 'parked', 'ended']),
  outcome: outcomeSchema.nullable(),
  end: z.object({ at: z.iso.datetime(), position: z.int(), by: z.string().nullable() }).nullable(),
  award: z
    .object({
      contribution: z.int(),
      rank: z.int().nullable(),
      grants: z.array(grantSchema),
      missed: z.array(z.object({ tier: z.string(), why: z.string() })),
    })
    .nullable(),
  paidInFull: z.boolean().describe('Every player of the battle has been paid.'),
  log: logStateSchema,
  play: z
    .object({
      joined: z.boolean(),
      kicked: z.boolean(),
      counted: z.int(),
      refused: z.int(),
      last: loggedActionSchema.nullable().describe('The last action before the end.'),
    })
    .nullable()
    .describe('Null unless the log is read.'),
  late: lateSchema.nullable().describe('The first action that came after the end.'),
  orders: z.array(loggedOrderSchema).describe('Orders to the whole battle, and kicks of this player.'),
})

/** What the player's shard holds. */
const paymentSchema = z.object({
  shard: z.int(),
  shardName: z.string(),
  reachable: z.boolean(),
  paidAt: z.iso.datetime().nullable(),
  grants: z.array(grantSchema).describe('The battle’s rows in the ledger.'),
})

export const evidenceSchema = z.object({
  record: recordSchema.nullable().describe('Null if the battle’s shard can’t be reached.'),
  payment: paymentSchema,
})
export type Evidence = z.infer<typeof evidenceSchema>
export type BattleRecord = z.infer<typeof recordSchema>
export type Payment = z.infer<typeof paymentSchema>

export async function gatherEvidence(
  shards: Shards,
  rules: RuleBook,
  outages: Outages,
  id: string,
  player: string,
): Promise<Evidence> {
  const [home, own] = [shards.of(id), shards.of(player)]
  const record = await outages.around(home, () => readRecord(home, rules, id, player))
  // Second, so that a battle which reads as paid in full has its rows here.
  const paid = await outages.around(own, () => readPayment(own, id, player))
  const payment = { shard: own.index, shardName: own.name, reachable: paid !== undefined }
  return { record: record ?? null, payment: { ...payment, paidAt: null, grants: [], ...paid } }
}

async function readRecord(shard: Shard, rules: RuleBook, id: string, player: string): Promise<BattleRecord> {
  const stored = await readBattle(shard, id)
  const { definition, verdict, summary } = stored
  const { fold, log, orders, counted, refused, last, late } = await readHistory(shard, rules, stored, player)
  const { sweep_at, late_at } = await shard.use((db) =>
    db
      .selectFrom('lasthit_battles')
      .leftJoin('lasthit_sightings', (join) =>
        join.onRef('battle_id', '=', 'id').on('player_id', '=', player),
      )
      .select(['sweep_at', 'late_at'])
      .where('id', '=', id)
      .executeTakeFirstOrThrow(),
  )
  const end = verdict?.end ?? fold?.state.endMark
  const award = verdict?.awards.find((one) => one.player === player)
  const seat = fold?.state.seats.find((one) => one.player.id === player)?.player
  const lateAt = late ? Date.parse(late.at) : late_at
  const open = (fold?.state ?? summary.clock).paused ? 'paused' : 'running'
  return {
    rules: definition.rules,
    version: definition.version,
    status: verdict ? 'ended' : stored.status === 'parked' ? 'parked' : end ? 'closing' : open,
    outcome: verdict?.outcome ?? null,
    end: end ? { at: isoOf(end.stamp), position: end.position, by: end.player } : null,
    award: award
      ? { contribution: award.contribution, rank: award.rank, grants: award.grants, missed: award.missed }
      : null,
    paidInFull: sweep_at === null,
    log,
    play: fold && { joined: seat?.joined ?? false, kicked: seat?.kicked ?? false, counted, refused, last },
    late:
      end && lateAt !== null
        ? { at: isoOf(lateAt), byMs: Math.max(0, lateAt - end.stamp), source: late ? 'log' : 'node' }
        : null,
    orders: orders.filter((order) => (order.player ?? player) === player),
  }
}

async function readPayment(
  shard: Shard,
  id: string,
  player: string,
): Promise<Pick<Payment, 'paidAt' | 'grants'>> {
  const rows = await shard.read((db) =>
    db
      .selectFrom('lasthit_ledger')
      .select(['item', 'amount', 'reason as tier', 'created_at'])
      .where('player_id', '=', player)
      .where('source_kind', '=', 'battle')
      .where('source_id', '=', id)
      .orderBy('source_index')
      .execute(),
  )
  const grants = rows.map(({ item, amount, tier }) => ({ item, amount, tier }))
  return { paidAt: rows[0] ? isoOf(rows[0].created_at) : null, grants }
}
