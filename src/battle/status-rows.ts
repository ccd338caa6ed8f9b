// The changes to a battle's row. Each changes the battle's jobs and listings with it, all or nothing.
import { sql, type UpdateObject } from 'kysely'
import type { Definition } from '../engine/definition.js'
import type { Fold } from '../engine/fold.js'
import { freeSeatsOf } from '../engine/free-seats.js'
import type { Summary } from '../engine/summary.js'
import type { Verdict } from '../engine/verdict.js'
import { CLAIM_MS, enqueue, fromNow, NEVER, type NewJob, removeKinds } from '../store/jobs/job-rows.js'
import type { Shard } from '../store/mysql/shard.js'
import { type Db, NOW_MS, type Tables } from '../store/mysql/tables.js'
import { insertListings, isScheduled, placeOf, updateListings } from './finding/listing-rows.js'
import { addParticipants, endParticipation, invitedTo } from './finding/participant-rows.js'
import { JOBS, needsOf } from './job-kinds.js'

const MAX_REASON_CHARS = 2000

type Status = Tables['lasthit_battles']['status']

/** How far a battle has come, for lists and for its jobs. */
export interface Progress {
  readonly definition: Definition
  readonly position: number
  readonly status: 'open' | 'closing'
  readonly summary: string
  readonly freeSeats: number
  /** Null once it has started. A pause in the lobby puts the start off. */
  readonly startsAt: number | null
  readonly timerAt: number
  readonly deadlineAt: number
}

export function progressOf(fold: Fold, summary: Summary): Progress {
  const { definition, position, ended, state } = fold
  return {
    definition,
    position,
    status: ended ? 'closing' : 'open',
    summary: JSON.stringify(summary),
    freeSeats: freeSeatsOf(fold),
    startsAt: state.nowMs < 0 ? state.zeroStamp : null,
    timerAt: Math.min(fold.timerStamp, NEVER),
    deadlineAt: ended ? state.stamp : Math.min(fold.deadlineStamp, NEVER),
  }
}

function dueAtOf({ timerAt, deadlineAt }: Progress): number | null {
  const dueAt = Math.min(timerAt, deadlineAt)
  return dueAt === NEVER ? null : dueAt
}

/** The start counts as a timer, so that lists have it even if nobody comes. */
function clockJobs({ definition, startsAt, timerAt, deadlineAt }: Progress): NewJob[] {
  const job = { owner: definition.id, key: '', needs: needsOf(definition) }
  return [
    { ...job, kind: JOBS.deadline, dueAt: deadlineAt },
    { ...job, kind: JOBS.timer, dueAt: Math.min(timerAt, startsAt ?? NEVER) },
  ]
}

/** Call it in a transaction. It fails with a duplicate key if the ID is taken. */
export async function insertBattle(
  db: Db,
  progress: Progress,
  requestHash: string,
  tags: readonly string[] = [],
): Promise<void> {
  const { definition, summary, freeSeats } = progress
  const { id, rules, version, event, host, createdAt, startsAt } = definition
  const row = {
    id,
    rules,
    version,
    event,
    definition: JSON.stringify(definition),
    request_hash: requestHash,
    created_at: createdAt,
    starts_at: startsAt ?? createdAt,
    status: 'open',
    position: 0,
    summary,
    due_at: dueAtOf(progress),
    host,
    tags: JSON.stringify(tags),
    free_seats: freeSeats,
    catalog_revision: definition.catalog?.revision ?? null,
  } as const
  await db.insertInto('lasthit_battles').values(row).execute()
  await insertListings(db, row)
  await addParticipants(
    db,
    id,
    invitedTo(definition).map((player) => ({ id: player })),
  )
  await enqueue(db, clockJobs(progress))
}

/** One statement, so that a frozen node holds no lock. The jobs wait a little, since this node has the battle loaded. */
export async function saveProgress(shard: Shard, progress: Progress): Promise<void> {
  const { definition, position, status, summary, freeSeats, startsAt, timerAt, deadlineAt } = progress
  const { stage, hp } = placeOf({ status, summary, free_seats: freeSeats })
  const start = sql`COALESCE(${startsAt}, b.starts_at)`
  const scheduled = isScheduled({ status, starts_at: start })
  const timerOrStart = sql`IF(${scheduled}, LEAST(${timerAt}, ${start}), ${timerAt})`
  const jobDueAt = sql`IF(j.kind = ${JOBS.timer}, ${timerOrStart}, ${deadlineAt})`
  await shard.use((db) =>
    sql`UPDATE lasthit_battles AS b STRAIGHT_JOIN lasthit_jobs AS j FORCE INDEX (PRIMARY)
        ON j.owner_id = b.id AND j.kind IN (${JOBS.deadline}, ${JOBS.timer})
        LEFT JOIN lasthit_listings AS l ON l.battle_id = b.id
          AND (l.stage, l.hp, l.scheduled, l.starts_at) != (${stage}, ${hp}, ${scheduled}, ${start})
      SET b.position = ${position}, b.status = ${status}, b.summary = ${summary}, b.due_at = ${dueAtOf(progress)},
        b.starts_at = ${start}, b.free_seats = ${freeSeats},
        l.stage = ${stage}, l.hp = ${hp}, l.scheduled = ${scheduled}, l.starts_at = ${start},
        j.due_at = ${jobDueAt}, j.run_at = GREATEST(${jobDueAt}, ${fromNow(CLAIM_MS)}),
        j.claim = NULL, j.attempts = 0, j.failed_at = NULL
      WHERE b.id = ${definition.id} AND b.status IN ('open', 'closing') AND b.position <= ${position}`.execute(
      db,
    ),
  )
}

/** False if the battle has ended or is parked already. From here `due_at` says since when it is parked. */
export function markParked(shard: Shard, definition: Definition, reason: string): Promise<boolean> {
  const { id } = definition
  const parked = {
    status: 'parked',
    parked_reason: reason.slice(0, MAX_REASON_CHARS),
    due_at: NOW_MS,
  } as const
  return changeStatus(shard, id, ['open', 'closing'], parked, [
    { owner: id, kind: JOBS.unpark, key: '', needs: needsOf(definition) },
  ])
}

/** False if the battle is not parked, or has that reason already. */
export async function changeParkedReason(shard: Shard, id: string, reason: string): Promise<boolean> {
  const { numUpdatedRows } = await shard.use((db) =>
    db
      .updateTable('lasthit_battles')
      .set({ parked_reason: reason.slice(0, MAX_REASON_CHARS) })
      .where('id', '=', id)
      .where('status', '=', 'parked')
      .executeTakeFirstOrThrow(),
  )
  return numUpdatedRows > 0
}

export function markUnparked(shard: Shard, progress: Progress): Promise<boolean> {
  const { definition, position, status, summary, freeSeats } = progress
  const changes = {
    status,
    position,
    summary,
    free_seats: freeSeats,
    parked_reason: null,
    due_at: dueAtOf(progress),
  }
  return changeStatus(shard, definition.id, ['parked'], changes, clockJobs(progress))
}

/** `jobs` are the payout and whatever else follows an ending. From here `due_at` says since when grants are owed. */
export function markEnded(
  shard: Shard,
  definition: Definition,
  { outcome, awards }: Verdict,
  summary: Summary | undefined,
  jobs: readonly NewJob[],
): Promise<boolean> {
  const texts = { outcome: JSON.stringify(outcome), summary: summary && JSON.stringify(summary) }
  const ended = { status: 'ended', parked_reason: null, due_at: NOW_MS, ...texts } as const
  const { id } = definition
  // These were stored with the battle.
  const invited = new Set(invitedTo(definition))
  const awarded = awards.map((award) => award.player).filter((player) => !invited.has(player))
  return changeStatus(shard, id, ['open', 'closing', 'parked'], ended, jobs, (db) =>
    endParticipation(db, id, awarded),
  )
}

/** Replaces the jobs of the old status with those of the new. False if the battle had none of the `from`. */
function changeStatus(
  shard: Shard,
  id: string,
  from: readonly Status[],
  changes: UpdateObject<Tables, 'lasthit_battles'>,
  jobs: readonly NewJob[],
  alongside?: (db: Db) => Promise<void>,
): Promise<boolean> {
  return shard.transaction(async (db) => {
    const { numUpdatedRows } = await db
      .updateTable('lasthit_battles')
      .set(changes)
      .where('id', '=', id)
      .where('status', 'in', from)
      .executeTakeFirstOrThrow()
    if (numUpdatedRows === 0n) return false
    await removeKinds(db, id, [JOBS.deadline, JOBS.takeover, JOBS.timer, JOBS.unpark])
    await enqueue(db, jobs)
    await updateListings(db, id)
    await alongside?.(db)
    return true
  })
}
