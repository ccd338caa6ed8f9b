import { type SqlBool, sql } from 'kysely'
import type { Summary } from '../../engine/summary.js'
import { MAX_LIVE, MAX_RECENT } from '../../protocol/lobby.js'
import type { Outcome } from '../../protocol/messages.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'
import type { Search } from './search.js'

export interface LobbyRow {
  readonly id: string
  readonly rules: string
  readonly event: string | null
  readonly startsAt: number
  readonly parked: boolean
  /** As of now, even for a battle whose ending is held back. */
  readonly summary: Summary
  /** Null unless it was closed by the horizon. */
  readonly outcome: Outcome | null
  readonly closedAt: number
  readonly byFixedFacts: boolean
  readonly foundPlayer: string | null
}

export interface RowsWanted {
  readonly search: Search
  /** Battles are divided into live and ended as they were then; null means now. */
  readonly horizon: number | null
  /** Battles to read whatever the search makes of them now. */
  readonly also: readonly string[]
  /** The guilds that the search found by name, on any shard. */
  readonly guilds: readonly string[]
}

/** One shard's battles that a search may find: the live ones that start nearest to now, and the latest to end. */
export async function readLobbyRows(
  db: Db,
  { search, horizon, also, guilds }: RowsWanted,
): Promise<LobbyRow[]> {
  const condition = search.condition(horizon, guilds)
  const battles = db
    .selectFrom('lasthit_battles')
    .select(['id', 'rules', 'event', 'starts_at', 'status', 'summary', 'outcome'])
    .select([search.byFixedFacts(horizon, guilds).as('fixed'), search.player(horizon).as('found')])
    .where(also.length > 0 ? sql<SqlBool>`(id IN (${sql.join(also)}) OR ${condition})` : condition)
    .$if(horizon !== null, (query) => query.where('created_at', '<=', horizon ?? 0))
  // One more than is listed, to tell whether there are more.
  const open = battles.where('status', 'in', ['open', 'closing', 'parked']).limit(MAX_LIVE + 1)
  const ended = battles.where('status', '=', 'ended')
  const latest = db
    .selectFrom('lasthit_outcomes')
    .select(['battle_id', 'closed_at'])
    .where('closed_at', '<=', horizon ?? Number.MAX_SAFE_INTEGER)
    .orderBy('closed_at', 'desc')
    .limit(MAX_RECENT)
  // In this order, so that a battle which starts or ends between two reads is found twice, and not missed.
  const live = [
    ...(await open.where('starts_at', '>', NOW_MS).orderBy('starts_at').execute()),
    ...(await open.where('starts_at', '<=', NOW_MS).orderBy('starts_at', 'desc').execute()),
  ]
  if (horizon !== null) {
    const heldBack = ended.innerJoin('lasthit_outcomes', 'battle_id', 'id').where('closed_at', '>', horizon)
    live.push(...(await heldBack.limit(MAX_LIVE).execute()))
  }
  const recent = await ended
    .innerJoin(latest.as('latest'), 'latest.battle_id', 'id')
    .select('closed_at')
    .execute()

  const rows = new Map<string, LobbyRow>()
  for (const row of [...live.map((one) => ({ ...one, outcome: null, closed_at: 0 })), ...recent]) {
    rows.set(row.id, {
      id: row.id,
      rules: row.rules,
      event: row.event,
      startsAt: row.starts_at,
      parked: horizon === null && row.status === 'parked',
      summary: JSON.parse(row.summary),
      outcome: row.outcome === null ? null : JSON.parse(row.outcome),
      closedAt: row.closed_at,
      byFixedFacts: Boolean(row.fixed),
      foundPlayer: row.found,
    })
  }
  return [...rows.values()]
}
