import { type RawBuilder, sql } from 'kysely'
import { raw } from 'mysql2'
import { inline, NOW, run } from '../mysql/plain-sql.js'
import { type Db, NOW_MS, NOW_SQL } from '../mysql/tables.js'
import type { Job, JobId, JobKind } from './job.js'

/** How long other nodes leave a job to the one that took it. That node renews the claim while it works. */
export const CLAIM_MS = 4000
/** The due time of a job that waits to be given one. */
export const NEVER = Number.MAX_SAFE_INTEGER
const MAX_ERROR_CHARS = 500

const CLAIM_ENDS = raw(`${NOW_SQL} + ${CLAIM_MS}`)
const ENQUEUE = `insert into \`lasthit_jobs\` (owner_id, kind, job_key, needs, due_at, run_at, claim) values ?
  on duplicate key update due_at = values(due_at), run_at = values(run_at), claim = values(claim),
    attempts = 0, failed_at = null`

export type Timing = Pick<JobKind, 'delayMs'>

export interface NewJob extends JobId {
  readonly needs?: string
  /** Now, if left out. */
  readonly dueAt?: number | RawBuilder<number>
  readonly claim?: string
}

/** By the shard's clock, as the rows of a kind count it. */
export function fromNow(ms: number, { delayMs = 0 }: Timing = {}): RawBuilder<number> {
  return sql<number>`(${NOW_MS} + ${ms - delayMs})`
}

/** Call it in the transaction that causes the work. A job that is there already starts afresh. */
export async function enqueue(db: Db, jobs: readonly NewJob[]): Promise<void> {
  const rows = jobs.map(({ owner, kind, key, needs = '', dueAt, claim = null }) => {
    const due = typeof dueAt === 'object' ? inline(db, dueAt) : (dueAt ?? NOW)
    return [owner, kind, key, needs, due, claim ? CLAIM_ENDS : due, claim]
  })
  await run(db, ENQUEUE, [rows])
}

function among(jobs: readonly JobId[]): RawBuilder<boolean> {
  const keys = jobs.map(
    ({ owner, kind, key }) => sql`(owner_id = ${owner} AND kind = ${kind} AND job_key = ${key})`,
  )
  return sql<boolean>`(${sql.join(keys, sql` OR `)})`
}

/** Returns how many were there. With `claim`, it spares those that were queued again or taken over since. */
export async function removeJobs(db: Db, jobs: readonly JobId[], claim?: string): Promise<number> {
  const { numDeletedRows } = await db
    .deleteFrom('lasthit_jobs')
    .where(among(jobs))
    .$if(claim !== undefined, (query) => query.where('claim', '=', claim ?? ''))
    .executeTakeFirstOrThrow()
  return Number(numDeletedRows)
}

export async function removeKinds(db: Db, owner: string, kinds: readonly string[]): Promise<void> {
  await db.deleteFrom('lasthit_jobs').where('owner_id', '=', owner).where('kind', 'in', kinds).execute()
}

/** Whether the owner that a column names has a job of one of these kinds. */
export function hasJob(ownerColumn: string, kinds: readonly string[]): RawBuilder<boolean> {
  return sql<boolean>`EXISTS (SELECT 1 FROM lasthit_jobs AS job
    WHERE job.owner_id = ${sql.ref(ownerColumn)} AND job.kind IN (${sql.join(kinds)}))`
}

/** The jobs that have waited longest, up to a limit for each kind. It reads no row that is not due. */
export async function findDue(db: Db, wanted: readonly { kind: JobKind; limit: number }[]): Promise<Job[]> {
  const ranges = wanted.flatMap(({ kind, limit }) =>
    (kind.meets ?? ['']).map(
      (needs) => sql`(SELECT owner_id AS owner, kind, job_key AS \`key\`, attempts + 1 AS attempt, run_at
        FROM lasthit_jobs FORCE INDEX (to_run)
        WHERE kind = ${kind.name} AND needs = ${needs} AND run_at <= ${fromNow(0, kind)}
        ORDER BY run_at LIMIT ${limit})`,
    ),
  )
  const { rows } = await sql<Job & { run_at: number }>`${sql.join(ranges, sql` UNION ALL `)}`.execute(db)
  return rows.sort((a, b) => a.run_at - b.run_at)
}

/** Returns those of the jobs, all of one kind, that no other node took first. */
export async function claimJobs(db: Db, kind: Timing, jobs: readonly Job[], claim: string): Promise<Job[]> {
  const { numAffectedRows } = await sql`UPDATE lasthit_jobs FORCE INDEX (PRIMARY)
    SET claim = ${claim}, run_at = ${fromNow(CLAIM_MS, kind)}, attempts = attempts + 1
    WHERE ${among(jobs)} AND run_at <= ${fromNow(0, kind)}`.execute(db)
  if (Number(numAffectedRows) === jobs.length) return [...jobs]
  return db
    .selectFrom('lasthit_jobs')
    .select(['owner_id as owner', 'kind', 'job_key as key', 'attempts as attempt'])
    .where(among(jobs))
    .where('claim', '=', claim)
    .execute()
}

/** Jobs of one kind that a node has taken, and the mark that it left on them. */
export interface Claimed {
  readonly kind: Timing
  readonly jobs: readonly [Job, ...Job[]]
  readonly claim: string
}

export async function renewClaim(db: Db, claimed: Claimed): Promise<void> {
  await update(db, claimed, sql`run_at = ${fromNow(CLAIM_MS, claimed.kind)}`)
}

export async function postpone(db: Db, claimed: Claimed, waitMs: number): Promise<void> {
  const at = fromNow(waitMs, claimed.kind)
  await update(db, claimed, sql`due_at = ${at}, run_at = ${at}, claim = NULL, attempts = 0, failed_at = NULL`)
}

export async function recordFailure(
  db: Db,
  claimed: Claimed,
  message: string,
  waitMs: number,
): Promise<void> {
  const changes = sql`run_at = ${fromNow(waitMs, claimed.kind)}, claim = NULL, attempts = GREATEST(attempts, 1),
    last_error = ${message.slice(0, MAX_ERROR_CHARS).toWellFormed()}, failed_at = ${NOW_MS}`
  await update(db, claimed, changes)
}

function update(db: Db, { jobs, claim }: Claimed, changes: RawBuilder<unknown>): Promise<unknown> {
  return sql`UPDATE lasthit_jobs FORCE INDEX (PRIMARY) SET ${changes} WHERE ${among(jobs)} AND claim = ${claim}`.execute(
    db,
  )
}
