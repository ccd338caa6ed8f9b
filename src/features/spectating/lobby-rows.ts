import type { Summary } from '../../engine/summary.js'
import type { Outcome } from '../../protocol/messages.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'

export const MAX_LIVE = 168
export const MAX_RECENT = 72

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
}

/** One shard's battles that start nearest to now, live and ended, as they were divided at `horizon`; null means now. */
export async function readLobbyRows(db: Db, horizon: number | null): Promise<LobbyRow[]> {
  const battles = db
    .selectFrom('lasthit_battles')
    .select(['id', 'rules', 'event', 'starts_at', 'status', 'summary', 'outcome'])
    .$if(horizon !== null, (query) => query.where('created_at', '<=', horizon ?? 0))
  const open = battles.where('status', 'in', ['open', 'closing', 'parked']).limit(MAX_LIVE)
  const ended = battles.where('status', '=', 'ended').orderBy('starts_at', 'desc')
  const closed = ended.innerJoin('lasthit_outcomes', 'battle_id', 'id')
  // In this order, so that a battle which starts or ends between two reads is found twice, and not missed.
  const live = [
    ...(await open.where('starts_at', '>', NOW_MS).orderBy('starts_at').execute()),
    ...(await open.where('starts_at', '<=', NOW_MS).orderBy('starts_at', 'desc').execute()),
  ]
  if (horizon !== null) {
    live.push(
      ...(await closed.where('pruned', '=', 0).where('closed_at', '>', horizon).limit(MAX_LIVE).execute()),
    )
  }
  const recent = await (horizon === null ? ended : closed.where('closed_at', '<=', horizon))
    .limit(MAX_RECENT)
    .execute()

  const rows = new Map<string, LobbyRow>()
  for (const row of [...live.map((one) => ({ ...one, outcome: null })), ...recent]) {
    rows.set(row.id, {
      id: row.id,
      rules: row.rules,
      event: row.event,
      startsAt: row.starts_at,
      parked: horizon === null && row.status === 'parked',
      summary: JSON.parse(row.summary),
      outcome: row.outcome === null ? null : JSON.parse(row.outcome),
    })
  }
  return [...rows.values()]
}
