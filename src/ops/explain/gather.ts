import { sql } from 'kysely'
import { IS_PAID, readBattle } from '../../battle/battle-rows.js'
import type { Fold } from '../../engine/fold.js'
import type { RuleBook } from '../../engine/rule-book.js'
import type { EndMark } from '../../engine/state.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { UnreachableShards } from '../unreachable-shards.js'
import { readCorrections } from './corrections.js'
import { readCosts } from './costs.js'
import type { BattleRecord, Evidence, Payment } from './evidence.js'
import { isoOf, readHistory } from './history.js'

export async function gatherEvidence(
  shards: Shards,
  rules: RuleBook,
  unreachable: UnreachableShards,
  id: string,
  player: string,
): Promise<Evidence> {
  const [home, own] = [shards.of(id), shards.of(player)]
  const record = await unreachable.around(home, () => readRecord(home, rules, id, player))
  // Second, so that a battle which reads as paid in full has its rows here.
  const paid = await unreachable.around(own, () => readPayment(own, id, player))
  const payment = { shard: own.index, shardName: own.name, reachable: paid !== undefined }
  return {
    record: record ?? null,
    payment: { ...payment, paidAt: null, grants: [], reversals: [], corrections: [], costs: [], ...paid },
  }
}

async function readRecord(shard: Shard, rules: RuleBook, id: string, player: string): Promise<BattleRecord> {
  const stored = await readBattle(shard, id)
  const { definition, verdict, summary } = stored
  const { fold, log, orders, outages, counted, refused, last, late } = await readHistory(
    shard,
    rules,
    stored,
    player,
  )
  const { paid, late_at } = await shard.use((db) =>
    db
      .selectFrom('lasthit_battles')
      .leftJoin('lasthit_sightings', (join) =>
        join.onRef('battle_id', '=', 'id').on('player_id', '=', player),
      )
      .select([IS_PAID.as('paid'), 'late_at'])
      .where('id', '=', id)
      .executeTakeFirstOrThrow(),
  )
  const mark = verdict?.end ?? fold?.state.endMark
  const end = mark && { ...mark, stamp: endStampOf(mark, fold) }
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
    team: definition.teams.find(({ players }) => players.includes(player))?.id ?? null,
    award: award
      ? { contribution: award.contribution, rank: award.rank, grants: award.grants, missed: award.missed }
      : null,
    paidInFull: Boolean(paid),
    log,
    play: fold && { joined: seat?.joined ?? false, kicked: seat?.kicked ?? false, counted, refused, last },
    late:
      end && lateAt !== null
        ? { at: isoOf(lateAt), byMs: Math.max(0, lateAt - end.stamp), source: late ? 'log' : 'node' }
        : null,
    orders: orders.filter((order) => (order.player ?? player) === player),
    outages,
  }
}

/** A time-out is logged by the first stamp past the deadline, which after an outage is much later. */
function endStampOf(end: EndMark, fold: Fold | null): number {
  if (!fold?.ended || fold.state.nowMs < fold.state.deadlineMs) return end.stamp
  return fold.state.zeroStamp + fold.state.deadlineMs
}

async function readPayment(
  shard: Shard,
  id: string,
  player: string,
): Promise<Pick<Payment, 'paidAt' | 'grants' | 'reversals' | 'corrections' | 'costs'>> {
  const rows = await shard.read((db) =>
    db
      .selectFrom('lasthit_ledger as l')
      .leftJoin('lasthit_ledger as r', (join) =>
        join
          .onRef('r.player_id', '=', 'l.player_id')
          .on('r.source_kind', '=', 'reversal')
          .on('r.source_id', '=', sql<string>`CAST(l.entry AS BINARY)`),
      )
      .select(['l.item', 'l.amount', 'l.reason as tier', 'l.created_at'])
      .select(['r.created_at as reversed_at', 'r.reason'])
      .where('l.player_id', '=', player)
      .where('l.source_kind', '=', 'battle')
      .where('l.source_id', '=', id)
      .orderBy('l.source_index')
      .execute(),
  )
  return {
    corrections: await readCorrections(shard, id, player),
    costs: await readCosts(shard, id, player),
    paidAt: rows[0] ? isoOf(rows[0].created_at) : null,
    grants: rows.map(({ item, amount, tier }) => ({ item, amount, tier })),
    reversals: rows.flatMap(({ item, amount, tier, reversed_at, reason }) =>
      reversed_at === null ? [] : [{ item, amount, tier, at: isoOf(reversed_at), reason: reason ?? '' }],
    ),
  }
}
