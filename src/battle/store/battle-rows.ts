import { sql, type Updateable } from 'kysely'
import type { Shard } from '../../mysql/shard.js'
import { type Db, NOW_MS, type Tables } from '../../mysql/tables/index.js'
import { LasthitError } from '../../protocol/errors.js'
import type { Definition } from '../definition.js'
import type { Fold } from '../fold/fold.js'
import type { Verdict } from '../fold/verdict.js'
import type { Summary } from '../summary.js'
import { loadVerdict } from './outcome-rows.js'

/** How long sweepers stay away after a node has seen to a battle. */
export const CLAIM_MS = 4000

const MAX_REASON_CHARS = 2000
const CLAIMED_UNTIL = sql<number>`${NOW_MS} + ${CLAIM_MS}`

export interface StoredBattle {
  readonly definition: Definition
  readonly requestHash: string
  readonly status: Tables['lasthit_battles']['status']
  readonly parkedReason: string | null
  readonly dueAt: number | null
  readonly summary: Summary
  /** The truth about the end, which `status` follows a moment later. */
  readonly verdict: Verdict | null
  readonly pruned: boolean
}

export async function findBattle(shard: Shard, id: string): Promise<StoredBattle | undefined> {
  const row = await shard.read((db) =>
    db
      .selectFrom('lasthit_battles')
      .leftJoin('lasthit_outcomes', 'battle_id', 'id')
      .select([
        'definition',
        'request_hash',
        'status',
        'parked_reason',
        'due_at',
        'summary',
        'verdict',
        'pruned',
      ])
      .where('id', '=', id)
      .executeTakeFirst(),
  )
  return (
    row && {
      definition: JSON.parse(row.definition),
      requestHash: row.request_hash,
      status: row.status,
      parkedReason: row.parked_reason,
      dueAt: row.due_at,
      summary: JSON.parse(row.summary),
      verdict: row.verdict === null ? null : await loadVerdict(shard, id, row.verdict),
      pruned: Boolean(row.pruned),
    }
  )
}

export async function readBattle(shard: Shard, id: string): Promise<StoredBattle> {
  const battle = await findBattle(shard, id)
  if (!battle) throw new LasthitError('battle_not_found', `There is no battle ${JSON.stringify(id)}.`)
  return battle
}

/** Fails with a duplicate key if the ID is taken. */
export async function insertBattle(db: Db, fold: Fold, summary: Summary, requestHash: string): Promise<void> {
  const { id, rules, version, event, createdAt } = fold.definition
  await db
    .insertInto('lasthit_battles')
    .values({
      id,
      rules,
      version,
      event,
      definition: JSON.stringify(fold.definition),
      request_hash: requestHash,
      created_at: createdAt,
      starts_at: fold.state.zeroStamp,
      status: 'open',
      position: 0,
      summary: JSON.stringify(summary),
      due_at: fold.dueStamp,
      sweep_at: createdAt,
    })
    .execute()
}

export type Progress = Pick<
  Updateable<Tables['lasthit_battles']>,
  'status' | 'summary' | 'starts_at' | 'due_at'
> & {
  readonly id: string
  readonly position: number
}

export function progressOf(
  { definition, position, ended, state, dueStamp }: Fold,
  summary: Summary,
): Progress {
  return {
    id: definition.id,
    position,
    status: ended ? 'closing' : 'open',
    summary: JSON.stringify(summary),
    // A pause in the lobby puts the start off.
    starts_at: state.nowMs < 0 ? state.zeroStamp : undefined,
    due_at: ended ? state.stamp : dueStamp,
  }
}

/** Tells sweepers and lists how far a battle has come. `from` is the statuses that this may replace. */
export async function saveProgress(
  shard: Shard,
  { id, ...progress }: Progress,
  from: readonly StoredBattle['status'][] = ['open', 'closing'],
): Promise<void> {
  await shard.use((db) =>
    db
      .updateTable('lasthit_battles')
      .set({ ...progress, sweep_at: CLAIMED_UNTIL, parked_reason: null })
      .where('id', '=', id)
      .where('status', 'in', from)
      .where('position', '<=', progress.position)
      .execute(),
  )
}

/** False if the battle has ended or is parked already. From here `due_at` says since when it is parked. */
export async function markParked(shard: Shard, id: string, reason: string): Promise<boolean> {
  const { numUpdatedRows } = await shard.use((db) =>
    db
      .updateTable('lasthit_battles')
      .set({
        status: 'parked',
        parked_reason: reason.slice(0, MAX_REASON_CHARS),
        due_at: NOW_MS,
        sweep_at: CLAIMED_UNTIL,
      })
      .where('id', '=', id)
      .where('status', 'in', ['open', 'closing'])
      .executeTakeFirstOrThrow(),
  )
  return numUpdatedRows > 0
}

/** False if the battle is not parked, or has that reason already. */
export async function changeParkedReason(shard: Shard, id: string, reason: string): Promise<boolean> {
  const text = reason.slice(0, MAX_REASON_CHARS)
  const { numUpdatedRows } = await shard.use((db) =>
    db
      .updateTable('lasthit_battles')
      .set({ parked_reason: text })
      .where('id', '=', id)
      .where('status', '=', 'parked')
      .where('parked_reason', '!=', text)
      .executeTakeFirstOrThrow(),
  )
  return numUpdatedRows > 0
}

/** From here `due_at` says since when grants are owed. */
export async function markEnded(
  shard: Shard,
  id: string,
  { outcome }: Verdict,
  summary?: Summary,
): Promise<void> {
  const ended = { status: 'ended' as const, parked_reason: null, due_at: NOW_MS, sweep_at: CLAIMED_UNTIL }
  await shard.use((db) =>
    db
      .updateTable('lasthit_battles')
      .set({ ...ended, outcome: JSON.stringify(outcome), summary: summary && JSON.stringify(summary) })
      .where('id', '=', id)
      .where('status', '!=', 'ended')
      .execute(),
  )
}

export async function markPaidInFull(shard: Shard, id: string): Promise<void> {
  await shard.use((db) =>
    db
      .updateTable('lasthit_battles')
      .set({ sweep_at: null })
      .where('id', '=', id)
      .where('status', '=', 'ended')
      .execute(),
  )
}
