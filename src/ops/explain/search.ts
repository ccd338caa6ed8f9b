import { sql } from 'kysely'
import { UNTIL_PAID } from '../../battle/job-kinds.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Db } from '../../store/mysql/tables.js'
import type { UnreachableShards } from '../unreachable-shards.js'

export interface Search {
  readonly player: string
  /** Epoch milliseconds. */
  readonly at: number
  readonly withinMs: number
  readonly limit: number
}

interface Found {
  readonly id: string
  readonly offMs: number
}

/** The IDs of a player's battles around a time, nearest first, from indexes. It reads no log. */
export async function findBattles(
  shards: Shards,
  unreachable: UnreachableShards,
  search: Search,
): Promise<string[]> {
  const ask = (
    shard: Shard,
    query: (db: Db, search: Search) => Promise<Found[]>,
  ): Promise<Found[] | undefined> => unreachable.around(shard, () => shard.use((db) => query(db, search)))
  const home = shards.of(search.player)
  const found = await Promise.all([
    ask(home, byHosting),
    ...shards.all.flatMap((shard) => [ask(shard, bySighting), ask(shard, byDebt)]),
  ])
  // After the debts, so that one which is paid meanwhile is found as a result.
  found.push(await ask(home, byResult))
  const nearestFirst = found.flatMap((rows) => rows ?? []).sort((a, b) => a.offMs - b.offMs)
  return [...new Set(nearestFirst.map((row) => row.id))].slice(0, search.limit)
}

/** Battles that have paid the player, or recorded them as unpaid. These are kept for good. */
function byResult(db: Db, { player, at, withinMs, limit }: Search): Promise<Found[]> {
  return db
    .selectFrom('lasthit_results')
    .select(['battle_id as id', sql<number>`ABS(ended_at - ${at})`.as('offMs')])
    .where('player_id', '=', player)
    .where('ended_at', '>=', at - withinMs)
    .where('ended_at', '<=', at + withinMs)
    .orderBy('offMs')
    .limit(limit)
    .execute()
}

/** Battles that the player paid to host, and may never have come to. */
function byHosting(db: Db, { player, at, withinMs, limit }: Search): Promise<Found[]> {
  const offMs = sql<number>`ABS(taken_at - ${at})`
  return db
    .selectFrom('lasthit_holds')
    .select(['battle_id as id', offMs.as('offMs')])
    .where('player_id', '=', player)
    .where('purpose', '=', 'host')
    .where(offMs, '<=', withinMs)
    .orderBy('offMs')
    .limit(limit)
    .execute()
}

/** Battles that the player came to, ended or not. */
function bySighting(db: Db, { player, at, withinMs, limit }: Search): Promise<Found[]> {
  const offMs = sql<number>`GREATEST(0, seen_at - ${at}, ${at} - COALESCE(closed_at, ${at}))`
  return db
    .selectFrom('lasthit_sightings as s')
    .leftJoin('lasthit_outcomes as o', 'o.battle_id', 's.battle_id')
    .select(['s.battle_id as id', offMs.as('offMs')])
    .where('player_id', '=', player)
    .where(offMs, '<=', withinMs)
    .orderBy('offMs')
    .orderBy('seen_at', 'desc')
    .limit(limit)
    .execute()
}

/**
 * Outcomes not yet paid in full that name the player, who may never have come: a host, or one on a roster. It looks
 * up every open battle too, since an outcome is stored before its payout has a job.
 */
function byDebt(db: Db, { player, at, withinMs, limit }: Search): Promise<Found[]> {
  const offMs = sql<number>`ABS(closed_at - ${at})`
  const award = Buffer.from(`{"player":${JSON.stringify(player)},"team":`)
  // The text can begin in one part and end in the next.
  const named = sql<boolean>`(LOCATE(${award}, verdict) > 0 OR EXISTS (
    SELECT 1 FROM lasthit_outcome_parts AS p LEFT JOIN lasthit_outcome_parts AS n
      ON n.battle_id = p.battle_id AND n.digest = p.digest AND n.part = p.part + 1
    WHERE p.battle_id = owner_id AND LOCATE(p.digest, verdict) > 0
      AND LOCATE(${award}, CONCAT(p.body, COALESCE(LEFT(n.body, ${award.length}), ''))) > 0))`
  return db
    .selectFrom('lasthit_jobs')
    .innerJoin('lasthit_outcomes', 'battle_id', 'owner_id')
    .select(['owner_id as id', offMs.as('offMs')])
    .where('kind', 'in', UNTIL_PAID)
    .where(offMs, '<=', withinMs)
    .where(named)
    .orderBy('offMs')
    .limit(limit)
    .execute()
}
