import { sql } from 'kysely'
import type { Db } from '../mysql/tables.js'
import type { JobKind } from './job.js'
import { fromNow } from './job-rows.js'

/** Well past the time in which some node takes a due job. */
export const LATE_MS = 30_000

/** The jobs of one kind on one shard that are due and not done. */
export interface Backlog {
  readonly kind: string
  readonly waiting: number
  /** Due for over `LATE_MS`. */
  readonly late: number
  readonly failing: number
  readonly oldestMs: number
  /** When one of them last failed; 0 if none has. */
  readonly failedAt: number
}

export async function readBacklogs(db: Db, kinds: readonly JobKind[]): Promise<Backlog[]> {
  const counts = kinds.map((kind) => {
    const now = fromNow(0, kind)
    // Not MIN(due_at), for which the server reads a row even when none is due.
    return sql`SELECT ${kind.name} AS kind, COUNT(*) AS waiting, COUNT(IF(due_at < ${now} - ${LATE_MS}, 1, NULL)) AS late,
        COUNT(failed_at) AS failing, COALESCE(MAX(${now} - due_at), 0) AS oldestMs, COALESCE(MAX(failed_at), 0) AS failedAt
      FROM lasthit_jobs FORCE INDEX (by_age) WHERE kind = ${kind.name} AND due_at <= ${now}`
  })
  return (await sql<Backlog>`${sql.join(counts, sql` UNION ALL `)}`.execute(db)).rows
}

export interface JobSample {
  readonly owner: string
  readonly key: string
  readonly attempts: number
  readonly error: string | null
}

/** Of a kind's backlog, the job that has waited longest or the one that failed last. */
export function readSample(
  db: Db,
  kind: JobKind,
  which: 'oldest' | 'failed last',
): Promise<JobSample | undefined> {
  const due = db
    .selectFrom('lasthit_jobs')
    .select(['owner_id as owner', 'job_key as key', 'attempts', 'last_error as error'])
    .where('kind', '=', kind.name)
    .where('due_at', '<=', fromNow(0, kind))
  return (which === 'oldest' ? due.orderBy('due_at') : due.orderBy('failed_at', 'desc'))
    .limit(1)
    .executeTakeFirst()
}
