import { sql } from 'kysely'
import type { Shard } from '../../store/mysql/shard.js'
import { ARRIVAL, MAX_TOTAL } from '../rankings/totals.js'
import type { Disqualified } from './disqualifications.js'

export const PLAYERS_PER_COUNT = 1000
export const SCAN_MS = 10 * 60 * 1000

/** Which of an event's results count. */
export interface Scope {
  readonly event: string
  readonly closesAt: number
  readonly disqualified: Disqualified
  /** None of its battles ended before this, so the players' older results need not be read. */
  readonly since?: number
}

/** What one player scored for one guild, or for none. */
export interface Share {
  readonly player: string
  readonly guild: string | null
  readonly earned: number
  readonly counted: number
  /** Of the results that count. */
  readonly arrival: number
}

export interface Entry {
  readonly id: string
  readonly total: number
  readonly arrival: number
}

/** For up to `PLAYERS_PER_COUNT` players of one shard. */
export async function readShares(shard: Shard, scope: Scope, players: readonly string[]): Promise<Share[]> {
  if (players.length === 0) return []
  const { event, closesAt, disqualified, since = 0 } = scope
  // No battle has an empty ID, and a list may not be empty.
  const counts = sql`ended_at < ${closesAt} AND battle_id NOT IN (${sql.join(['', ...disqualified.battle])})`
  const query = sql<Share>`
    SELECT player_id AS player, guild, CAST(LEAST(SUM(contribution), ${MAX_TOTAL}) AS SIGNED) AS earned,
      CAST(LEAST(SUM(IF(${counts}, contribution, 0)), ${MAX_TOTAL}) AS SIGNED) AS counted,
      MAX(IF(${counts}, ${ARRIVAL}, 0)) AS arrival
    FROM lasthit_results
    WHERE player_id IN (${sql.join(players)}) AND ended_at >= ${since} AND event = ${event} AND contribution > 0
    GROUP BY player_id, guild`
  const { rows } = await shard.use((db) => query.execute(db), SCAN_MS)
  return rows.map((row) => (disqualified.player.has(row.player) ? { ...row, counted: 0, arrival: 0 } : row))
}

/** Adds what counts of each share to its player's or its guild's entry. */
export function addShares(
  shares: readonly Share[],
  by: 'player' | 'guild',
  entries = new Map<string, Entry>(),
): Map<string, Entry> {
  for (const { [by]: id, counted, arrival } of shares) {
    if (id === null || counted === 0) continue
    const { total = 0, arrival: before = 0 } = entries.get(id) ?? {}
    entries.set(id, { id, total: Math.min(MAX_TOTAL, total + counted), arrival: Math.max(before, arrival) })
  }
  return entries
}

/** As Redis and MySQL order IDs. */
export function compareIds(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b))
}

export function bestFirst(a: Entry, b: Entry): number {
  return b.total - a.total || a.arrival - b.arrival || compareIds(a.id, b.id)
}
