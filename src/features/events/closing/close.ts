import { JobFailure, type JobResult } from '../../../store/jobs/job.js'
import { enqueue, hasJob } from '../../../store/jobs/job-rows.js'
import { chunksOf } from '../../../store/mysql/chunks.js'
import { isUnavailable } from '../../../store/mysql/errors.js'
import { NOW_MS } from '../../../store/mysql/tables.js'
import { readDisqualified } from '../disqualifications.js'
import { readEvent, type StoredEvent } from '../event-rows.js'
import { EVENT_JOBS } from '../job-kinds.js'
import { recordResults } from '../league/results.js'
import type { EventParts } from '../parts.js'
import { listRuns, type RankRun, readDebt } from './rewards.js'
import { freezeRanks, updateUnchanged } from './tally.js'
import { findUnsettled } from './unsettled.js'

const AGAIN_MS = 500
const JOBS_PER_INSERT = 500

/** Takes an event as far toward `closed` as it can go now. */
export async function closeEvent(parts: EventParts, id: string): Promise<JobResult> {
  for (;;) {
    const event = await readEvent(parts.shards, id)
    if (event.status === 'closed') return undefined
    const waitMs = await takeStep(parts, event)
    if (waitMs > 0) return { againInMs: waitMs }
  }
}

/** Returns how long to wait before the next. */
async function takeStep(parts: EventParts, event: StoredEvent): Promise<number> {
  const { status, now, closesAt, tally, frozenAt, definition } = event
  if (status === 'paying') return (await markClosed(parts, event)) ? 0 : AGAIN_MS
  if (now < closesAt) return closesAt - now
  if (tally === null || frozenAt === null) return count(parts, event)
  const reviewLeftMs = frozenAt + definition.reviewMs - now
  if (reviewLeftMs <= 0) await beginPaying(parts, event)
  return reviewLeftMs
}

async function count(parts: EventParts, event: StoredEvent): Promise<number> {
  const { shards } = parts
  const { id, closesAt, changes } = event
  const home = shards.of(id)
  const scope = { event: id, closesAt, disqualified: await readDisqualified(home, id) }
  const waiting_for = await findUnsettled(parts, scope).catch((error) => {
    if (isUnavailable(error)) return error.message
    throw error
  })
  if (waiting_for) {
    await home.use((db) => updateUnchanged(db, id, changes, { waiting_for }))
    // As a failure, so that a wait that lasts shows among the jobs. It slows down the longer it has lasted.
    throw new JobFailure(`waiting for ${waiting_for}`, Math.min(5000, AGAIN_MS + (event.now - closesAt) / 10))
  }
  await recordResults(shards, id)
  await freezeRanks(shards, event, scope)
  // If a rival's tally displaced this one, beginning another at once would displace that in turn.
  return (await readEvent(shards, id)).tally === null ? AGAIN_MS : 0
}

/** The point of no return: it takes the event's row, as every change does, so none can come after it. */
async function beginPaying({ shards, queue, log }: EventParts, event: StoredEvent): Promise<void> {
  const { id, changes } = event
  const home = shards.of(id)
  const begun = await home.transaction(async (db) => {
    if (!(await updateUnchanged(db, id, changes, { status: 'paying' }))) return false
    const jobs = (await listRuns(db, event)).map((run) => {
      return { owner: id, kind: EVENT_JOBS.pay, key: JSON.stringify(run) }
    })
    for (const chunk of chunksOf(jobs, JOBS_PER_INSERT)) await enqueue(db, chunk)
    return true
  })
  if (begun) log.info({ event: id }, 'event paying')
  queue.wake(home, [EVENT_JOBS.pay])
}

export async function payRun({ shards, delivery }: EventParts, id: string, run: RankRun): Promise<undefined> {
  const home = shards.of(id)
  const debt = await readDebt(home, await readEvent(shards, id), run)
  // If the final ranks were lost unnoticed, the event could pay again by others.
  await home.timeline.secure()
  const failure = await delivery.deliverDebt(debt, 'again', () => {})
  if (failure !== null) throw new JobFailure(failure)
  // And if a reward were, nothing would pay it again once the job is gone.
  const paidOn = [...shards.group(debt.payees, ({ player }) => player).keys()]
  await Promise.all(paidOn.map(({ timeline }) => timeline.secure()))
}

async function markClosed(
  { shards, queue, log, announces }: EventParts,
  { id }: StoredEvent,
): Promise<boolean> {
  const home = shards.of(id)
  const closed = await home.transaction(async (db) => {
    const { numUpdatedRows } = await db
      .updateTable('lasthit_events')
      .set({ status: 'closed', closed_at: NOW_MS })
      .where((eb) => eb.and({ event_id: id, status: 'paying' }))
      .where(({ not }) => not(hasJob('event_id', [EVENT_JOBS.pay])))
      .executeTakeFirstOrThrow()
    if (numUpdatedRows > 0 && announces) await enqueue(db, [{ owner: id, kind: EVENT_JOBS.webhook, key: '' }])
    return numUpdatedRows > 0
  })
  if (!closed) return false
  log.info({ event: id }, 'event closed')
  queue.wake(home, [EVENT_JOBS.webhook])
  return true
}
