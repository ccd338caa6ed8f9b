import { findBattle } from '../../battle/battle-rows.js'
import { type OutcomeCopy, readOutcomeCopy } from '../../battle/closing/outcome-copies.js'
import { insertOutcome } from '../../battle/closing/outcome-rows.js'
import { JOBS } from '../../battle/job-kinds.js'
import { insertBattle, markEnded } from '../../battle/status-rows.js'
import { type Summary, summarizeEnd } from '../../engine/summary.js'
import { WEBHOOK_JOB } from '../../features/webhooks/jobs.js'
import { LasthitError } from '../../protocol/errors.js'
import { chunksOf } from '../../store/mysql/chunks.js'
import type { Shards } from '../../store/mysql/shards.js'
import { compareWithLog } from '../audit/outcome.js'
import { quoted, SCAN_TIMEOUT_MS } from '../audit/report.js'
import { RETENTION_JOBS } from '../retention/jobs.js'
import { outcomeFromResults } from './outcome-from-results.js'
import { idsIn } from './pages.js'
import type { Finding, Recovery } from './step.js'

const BATTLES_PER_READ = 500

/** Ends each battle again whose outcome is lost, from its copy or else from what it paid. */
export async function* lostOutcomes(recovery: Recovery): AsyncGenerator<Finding> {
  const { shards } = recovery
  const found = new Set<string>()
  for (const keeper of shards.all) {
    for await (const ids of idsIn(keeper, 'lasthit_outcome_copies', 'battle')) {
      for (const id of await withoutOutcome(shards, ids)) {
        const copy = found.has(id) ? undefined : await readOutcomeCopy(keeper, id)
        if (!copy) continue
        found.add(id)
        const { reason, winner, winningTeam } = copy.verdict.outcome
        const won = winner ?? winningTeam
        yield {
          what: `Battle ${quoted(id)} ends as it did before: ${reason}${won === null ? '' : `, won by ${quoted(won)}`}.`,
          behind: shards.of(id),
          repair: () => restore(recovery, copy, recovery.sendsWebhooks ? [WEBHOOK_JOB] : []),
        }
      }
    }
  }
  for (const shard of shards.all) {
    const paid = await shard.use(
      (db) => db.selectFrom('lasthit_results').select('battle_id').distinct().execute(),
      SCAN_TIMEOUT_MS,
    )
    const ids = paid.map((row) => row.battle_id).filter((id) => !found.has(id))
    for (const id of await withoutOutcome(shards, ids)) {
      found.add(id)
      yield {
        what: `Battle ${quoted(id)} has paid, and no copy of its outcome is left. It ends with the results that survive.`,
        loss: { kind: 'outcome', battle: id },
        behind: shards.of(id),
        // No webhook, which would differ from the one that was sent.
        repair: async () => restore(recovery, await outcomeFromResults(shards, id), []),
      }
    }
  }
}

/** An outcome is stored before anything else tells of it, so a battle that is closing just now is not among them. */
async function withoutOutcome(shards: Shards, ids: readonly string[]): Promise<string[]> {
  const lacking = new Set(ids)
  for (const [home, group] of shards.group(ids, (id) => id)) {
    for (const chunk of chunksOf(group, BATTLES_PER_READ)) {
      const rows = await home.use((db) =>
        db.selectFrom('lasthit_outcomes').select('battle_id').where('battle_id', 'in', chunk).execute(),
      )
      for (const row of rows) lacking.delete(row.battle_id)
    }
  }
  return [...lacking]
}

/** The outcome goes last, since a second run takes it to mean that the battle is done. */
async function restore(recovery: Recovery, copy: OutcomeCopy, moreJobs: readonly string[]): Promise<void> {
  const { shards, rules } = recovery
  const { definition, requestHash, tags, verdict } = copy
  const { id } = definition
  const home = shards.of(id)
  const stored = await findBattle(home, id)
  const summary = summarizeEnd(stored?.summary ?? blankSummary(copy), verdict)
  if (!stored) {
    const times = { startsAt: null, timerAt: verdict.end.stamp, deadlineAt: verdict.end.stamp }
    const progress = { definition, position: 0, summary: JSON.stringify(summary), freeSeats: 0, ...times }
    await home.transaction((db) => insertBattle(db, { ...progress, status: 'closing' }, requestHash, tags))
  }
  const kinds = [JOBS.pay, ...(definition.takesHolds ? [JOBS.settle] : []), ...RETENTION_JOBS, ...moreJobs]
  const jobs = kinds.map((kind) => ({ owner: id, kind, key: '' }))
  await markEnded(home, definition, verdict, summary, jobs)
  const logAgrees =
    stored !== undefined &&
    (await compareWithLog(home, rules, stored, verdict).then(
      (difference) => difference === null,
      (error) =>
        error instanceof LasthitError && error.code === 'rules_unavailable' ? false : Promise.reject(error),
    ))
  await insertOutcome(home, id, verdict, logAgrees ? 'whole' : 'retired')
}

function blankSummary({ definition }: OutcomeCopy): Summary {
  const clock = { timeMs: 0, deadlineMs: definition.config.durationMs, paused: false }
  return { name: null, hp: null, maxHp: null, teams: [], players: 0, online: 0, clock, endsAt: null }
}
