import type { Fold } from '../engine/fold.js'
import { directBatch } from '../engine/log-format.js'
import { faultOf, isParked, orPark, parkedError } from '../engine/parking.js'
import { shownView, summarize } from '../engine/summary.js'
import { attemptOne, RunawayError } from '../engine/time-limit.js'
import { JobFailure } from '../store/jobs/job.js'
import type { StoredBattle } from './battle-rows.js'
import { dropCheckpoint, foldFromStart } from './log/log-rows.js'
import type { BattleParts } from './parts.js'
import { changeParkedReason, markUnparked, progressOf } from './status-rows.js'

/** Lets a parked battle go on if this node's rules agree with its log and get past the fault. It throws if not. */
export async function unpark(parts: BattleParts, stored: StoredBattle): Promise<void> {
  const { id } = stored.definition
  try {
    await resume(parts, stored)
  } catch (error) {
    // Whoever deployed a mend needs to know what stops the battle now.
    const hasFault = isParked(error) && error.cause !== undefined
    if (hasFault && (await changeParkedReason(parts.shards.of(id), id, faultOf(error))))
      parts.log.error({ battle: id, err: error.cause }, 'battle stays parked')
    throw error
  }
}

async function resume(
  parts: BattleParts,
  { definition, parkedReason, dueAt, erased, shardNow }: StoredBattle,
): Promise<void> {
  const { shards, rules, runaways, log } = parts
  const { id } = definition
  const shard = shards.of(id)
  const pinned = rules.pinnedBy(definition)
  if (RunawayError.isMessage(parkedReason) && runaways.hasUnparked(id)) throw parkedError()
  await runaways.unlessGivenUp(id, async () => {
    // From nothing, as a checkpoint may be the fault or lack what the mend added.
    const fold = await foldFromStart(shard, pinned, definition)
    const twin = await foldFromStart(shard, pinned, definition)
    const lostRace = new JobFailure('another node wrote to the log meanwhile')
    if (twin.position !== fold.position) throw lostRace
    orPark(() => {
      if (twin.hash() !== fold.hash())
        throw new Error('two folds of one log differ: are the rules deterministic?')
    })
    const now = shardNow()
    const body = fold.ended ? null : orPark(() => foldParkedTime(parts, fold, dueAt ?? now, now))
    if (fold.ended) orPark(() => fold.verdict())
    orPark(() => fold.shown.privateViews())
    fold.shown.erased = erased
    const summary = orPark(() => summarize(fold, shownView(fold)))
    if (body && !(await parts.homeOf(id).writer.append(id, fold.position, body))) throw lostRace
    await dropCheckpoint(shard, id)
    if (!(await markUnparked(shard, progressOf(fold, summary)))) return
    // An action that ran away is not in the log, so it may well come again. This process tries only once.
    if (RunawayError.isMessage(parkedReason)) runaways.noteUnparked(id)
    log.warn({ battle: id }, 'a parked battle folds again, and goes on')
  })
}

/**
 * Folds and returns a segment that leaves the time since the parking out. A timer that failed then runs again in it.
 * Both times are the shard's, so that a node's wrong clock neither stops battle time nor skips that timer.
 */
function foldParkedTime({ homeOf }: BattleParts, fold: Fold, parkedAt: number, now: number): string {
  const before = homeOf(fold.definition.id).outages.after(fold.state.stamp)
  const body = attemptOne(
    fold.drafting({
      batches: [directBatch(fold.position + 1, now, [])],
      outages: [...before, [parkedAt, now, 'parked']],
    }),
  )
  fold.apply(body)
  return body
}
