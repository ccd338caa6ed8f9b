import { readBattle, type StoredBattle } from '../../battle/battle-rows.js'
import { copyOutcome } from '../../battle/closing/outcome-copies.js'
import { dropFormerParts, replaceVerdict } from '../../battle/closing/outcome-rows.js'
import { anonymousVerdict } from '../../battle/erasure/erased-players.js'
import { JOBS } from '../../battle/job-kinds.js'
import { dropCheckpoint } from '../../battle/log/log-rows.js'
import type { RuleBook } from '../../engine/rule-book.js'
import { summarizeEnd } from '../../engine/summary.js'
import type { Verdict } from '../../engine/verdict.js'
import { latestCorrection } from '../../features/corrections/correction.js'
import type { Settings } from '../../runtime/settings.js'
import type { JobResult } from '../../store/jobs/job.js'
import { hasJob } from '../../store/jobs/job-rows.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { deleteRowsOf } from '../retention/jobs.js'
import { onEveryShard } from './erase-player.js'

/** For the last resends to get their answers from the log. */
const AFTER_END_MS = 10_000
/** Whoever was reading the log, or the outcome's former parts, may finish. */
const FOR_READERS = { againInMs: 5000 }
const LATER = { againInMs: 10_000 }

export interface CleaningParts {
  readonly shards: Shards
  readonly rules: RuleBook
  readonly settings: Pick<Settings, 'keepLogsMs' | 'spectatorDelayMs'>
}

/**
 * Takes a marked battle one stage on. Its log can't be edited, since stats decide the answers that it vouches for.
 * So it is kept for as long as the battle needs it, and is then deleted whole.
 */
export async function cleanBattle(parts: CleaningParts, shard: Shard, id: string): Promise<JobResult> {
  const stored = await readBattle(shard, id)
  const { verdict, erased, closedAgoMs } = stored
  const shown = verdict && anonymousVerdict(parts.rules, stored, verdict)
  if (erased.length > 0) await cleanSummary(parts.rules, shard, stored, shown)
  if (!verdict || !shown) return LATER
  const waitMs = AFTER_END_MS + parts.settings.spectatorDelayMs - closedAgoMs
  if (waitMs > 0) return { againInMs: waitMs }
  if (await isInUse(parts.shards, stored)) return LATER
  if (erased.length === 0) return deleteRest(parts, shard, stored, verdict)
  await shard.transaction(async (db) => {
    if (!(await replaceVerdict(db, id, verdict, shown))) return
    await db
      .updateTable('lasthit_erased_battles')
      .set({ stage: 'retired' })
      .where((eb) => eb.and({ battle_id: id, stage: 'marked' }))
      .where('player_id', 'in', erased)
      .execute()
  })
  return FOR_READERS
}

/** A summary takes its `name` from the view, where a studio's rules may have put the player's. */
async function cleanSummary(
  book: RuleBook,
  shard: Shard,
  { definition: { id, rules, version }, summary }: StoredBattle,
  shown: Verdict | null,
): Promise<void> {
  // With the hook, a running battle's next summary is made from a clean view.
  const meanwhile = book.find(rules, version)?.anonymize ? summary.name : null
  const name = shown?.state ? summarizeEnd(summary, shown).name : meanwhile
  if (name === summary.name) return
  await shard.use((db) =>
    db
      .updateTable('lasthit_battles')
      .set({ summary: JSON.stringify({ ...summary, name }) })
      .where((eb) => eb.and({ id, summary: JSON.stringify(summary) }))
      .execute(),
  )
}

/**
 * Settling a void battle reads its log, and so does a correction of its rewards. A copy that is under way would be
 * made from the former outcome.
 */
async function isInUse(shards: Shards, { definition, pruned }: StoredBattle): Promise<boolean> {
  const { id, catalog } = definition
  const { status, corrected, busy } = await shards.of(id).use((db) =>
    db
      .selectFrom('lasthit_battles')
      .select(['status', 'corrected', hasJob('id', [JOBS.settle, JOBS.copy]).as('busy')])
      .where('id', '=', id)
      .executeTakeFirstOrThrow(),
  )
  if (status !== 'ended' || busy) return true
  if (!catalog || pruned) return false
  return corrected < ((await latestCorrection(shards, catalog.revision))?.number ?? 0)
}

async function deleteRest(
  { shards, settings }: CleaningParts,
  shard: Shard,
  { definition, closedAgoMs }: StoredBattle,
  verdict: Verdict,
): Promise<undefined> {
  const { id } = definition
  await deleteRowsOf(shard, 'lasthit_segments', id)
  await dropCheckpoint(shard, id)
  await shard.transaction((db) => dropFormerParts(db, id))
  // After a reshard, any shard may have a copy.
  await onEveryShard(shards, (keeper) =>
    keeper.use((db) => db.deleteFrom('lasthit_outcome_copies').where('battle', '=', id).execute()),
  )
  if (shards.all.length > 1 && closedAgoMs < settings.keepLogsMs)
    await copyOutcome(shards, definition, verdict, settings.keepLogsMs)
  await shard.use((db) =>
    db
      .updateTable('lasthit_erased_battles')
      .set({ stage: 'done' })
      .where((eb) => eb.and({ battle_id: id, stage: 'retired' }))
      .execute(),
  )
}
