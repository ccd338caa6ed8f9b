import { isStoreFault } from '../../protocol/errors.js'
import type { JobKind } from '../../store/jobs/job.js'
import { FLEET } from '../../store/mysql/shard-map.js'
import { readClock } from '../../store/mysql/tables.js'
import { applyCorrection } from './apply.js'
import { countBattles } from './battle-rows.js'
import { CORRECTION_JOB, type CorrectionParts, latestCorrection } from './correction.js'

/** A battle can be stored a while after its revision was read, as when a league's shard is down. */
const WATCH_MS = 60 * 60 * 1000
const MIN_WAIT_MS = 1000
const MAX_WAIT_MS = 30_000
/** Most raids end soon, and a clan boss may take days, so the wait grows with the correction's age. */
const WAIT_PER_AGE = 0.02

/** Sees the latest correction of a revision through, until its last battle has ended and paid. */
export function correctionJob(parts: CorrectionParts): JobKind {
  return {
    name: CORRECTION_JOB,
    share: 2,
    async run([{ key }]) {
      const correction = await latestCorrection(parts.shards, Number(key))
      if (!correction) return undefined
      const failures = await applyCorrection(parts, correction)
      if (failures.length > 0) throw failures.find((error) => !isStoreFault(error)) ?? failures[0]
      const ageMs = (await parts.shards.of(FLEET).use(readClock)) - correction.startedAt
      if (ageMs > WATCH_MS) {
        const { left, open } = await countBattles(parts.shards, correction)
        if (left + open === 0) return undefined
      }
      return { againInMs: Math.min(MAX_WAIT_MS, Math.max(MIN_WAIT_MS, Math.round(ageMs * WAIT_PER_AGE))) }
    },
  }
}
