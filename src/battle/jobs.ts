import { isUnknownFormat } from '../engine/log-format.js'
import { faultOf, isParked } from '../engine/parking.js'
import { summarizeEnd } from '../engine/summary.js'
import { JobFailure, type JobKind, type JobResult } from '../store/jobs/job.js'
import { CLAIM_MS } from '../store/jobs/job-rows.js'
import { readBattle, type StoredBattle } from './battle-rows.js'
import type { Battles } from './battles.js'
import { JOBS, needsOf } from './job-kinds.js'
import type { BattleParts } from './parts.js'
import { unpark } from './unpark.js'

/** What a battle needs a node for when nobody is connected to it. */
export function battleJobs(parts: BattleParts, battles: Battles): JobKind[] {
  const { closer, rules } = parts
  const meets = rules.all.map(({ name, version }) => needsOf({ rules: name, version }))

  /** A kind whose work is for a battle that has no outcome yet. */
  const untilEnded = (
    name: string,
    share: number,
    work: (stored: StoredBattle) => Promise<JobResult>,
  ): JobKind => ({
    name,
    share,
    meets,
    async run([{ owner }], shard) {
      const stored = await readBattle(shard, owner)
      const { definition, verdict, status, summary } = stored
      if (!verdict) return work(stored).catch((error) => Promise.reject(asJobFailure(error, stored)))
      // Its closer died right after storing the outcome.
      if (status !== 'ended')
        await closer.settle(definition, verdict, 'again', summarizeEnd(summary, verdict))
      return undefined
    },
  })

  /** A loaded battle fires its own timers and closes itself. */
  const catchUp = async ({ definition, status }: StoredBattle): Promise<undefined> => {
    if (status === 'parked') return
    const battle = await battles.open(definition.id)
    await battle.catchUp()
    await battle.doWhatIsDue()
    if (status === 'closing' && !battle.settled)
      throw new JobFailure('the battle has ended, and its outcome could not be stored', CLAIM_MS)
    await battle.saveProgress()
  }
  // Saving the progress gives these jobs their next times. If another node's was newer, they come again to be sure.
  const catchUpAndStay = (stored: StoredBattle): Promise<JobResult> =>
    catchUp(stored).then(() => (stored.status === 'parked' ? undefined : { againInMs: CLAIM_MS }))

  const onceEnded = (name: string, share: number, work: 'pay' | 'copy'): JobKind => ({
    name,
    share,
    async run([{ owner }], shard) {
      const { definition, verdict } = await readBattle(shard, owner)
      if (!verdict) throw new Error('the battle has ended, and its outcome is gone')
      return work === 'pay' ? closer.pay(definition, verdict, 'again') : closer.copy(definition, verdict)
    },
  })

  return [
    untilEnded(JOBS.timer, 8, catchUpAndStay),
    untilEnded(JOBS.deadline, 16, catchUpAndStay),
    untilEnded(JOBS.takeover, 16, catchUp),
    untilEnded(JOBS.unpark, 2, async (stored) => {
      if (stored.status === 'parked') await unpark(parts, stored)
      return undefined
    }),
    // A player's shard that hangs holds many payouts for seconds, and should not hold up those that don't need it.
    onceEnded(JOBS.pay, 64, 'pay'),
    onceEnded(JOBS.copy, 8, 'copy'),
  ]
}

/** Whoever parks a battle logs why, and one that needs a newer node is no fault. */
function asJobFailure(error: unknown, { parkedReason }: StoredBattle): unknown {
  if (isUnknownFormat(error)) return new JobFailure(error.message)
  if (!isParked(error)) return error
  return new JobFailure(error.cause === undefined ? (parkedReason ?? error.message) : faultOf(error))
}
