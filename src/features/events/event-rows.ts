import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type Db, NOW_MS, type Tables } from '../../store/mysql/tables.js'
import type { EventDefinition } from './definition.js'
import { EVENT_JOBS } from './job-kinds.js'

/** An event without its definition, which may be large. */
export interface EventState {
  readonly id: string
  readonly revision: number
  readonly status: Tables['lasthit_events']['status']
  readonly closesAt: number
  readonly createdAt: number
  readonly definedAt: number
  readonly changes: number
  readonly leagueChanges: number
  readonly tally: number | null
  readonly frozenAt: number | null
  readonly closedAt: number | null
  readonly waitingFor: string | null
  readonly lost: Tables['lasthit_events']['lost']
  /** When it was read, by the clock of its shard, which decides all that an event does on time. */
  readonly now: number
}

export interface StoredEvent extends EventState {
  readonly definition: EventDefinition
}

export const STATE_COLUMNS = [
  'event_id as id',
  'revision',
  'status',
  'closes_at as closesAt',
  'created_at as createdAt',
  'defined_at as definedAt',
  'changes',
  'league_changes as leagueChanges',
  'tally',
  'frozen_at as frozenAt',
  'closed_at as closedAt',
  'waiting_for as waitingFor',
  'lost',
  NOW_MS.as('now'),
] as const

export function selectState(db: Db, id: string): Promise<EventState | undefined> {
  return db.selectFrom('lasthit_events').select(STATE_COLUMNS).where('event_id', '=', id).executeTakeFirst()
}

async function selectEvent(db: Db, id: string, lock = false): Promise<StoredEvent | undefined> {
  const row = await db
    .selectFrom('lasthit_events')
    .select([...STATE_COLUMNS, 'definition'])
    .where('event_id', '=', id)
    .$if(lock, (query) => query.forUpdate())
    .executeTakeFirst()
  return row && { ...row, definition: JSON.parse(row.definition) }
}

export function findEvent(shards: Shards, id: string): Promise<StoredEvent | undefined> {
  return shards.of(id).read((db) => selectEvent(db, id))
}

export async function readEvent(shards: Shards, id: string): Promise<StoredEvent> {
  return (await findEvent(shards, id)) ?? notDefined(id)
}

export function notDefined(id: string): never {
  throw new LasthitError('event_not_found', `Nobody has defined the event ${JSON.stringify(id)}.`)
}

/** Locks an event for a change. It refuses one that has begun to pay. */
export async function lockUnpaid(db: Db, id: string): Promise<StoredEvent> {
  const event = (await selectEvent(db, id, true)) ?? notDefined(id)
  if (event.status === 'open') return event
  throw new LasthitError('event_closed', `The ranks of the event ${JSON.stringify(id)} are final.`)
}

/** Call it with each change that may move a rank. It discards the frozen ranks, and any tally or pairing under way. */
export async function noteChange(db: Db, id: string): Promise<void> {
  await db
    .updateTable('lasthit_events')
    .set({ changes: sql`changes + 1`, tally: null, waiting_for: null })
    .where('event_id', '=', id)
    .execute()
  await enqueue(db, [{ owner: id, kind: EVENT_JOBS.close, key: '' }])
}

export function isoOf(time: number): string
export function isoOf(time: number | null): string | null
export function isoOf(time: number | null): string | null {
  return time === null ? null : new Date(time).toISOString()
}
