import type { JobKind } from '../../store/jobs/job.js'
import { type CleaningParts, cleanBattle } from './clean-battle.js'
import { finishErasure } from './erase-player.js'
import { ERASURE_JOBS } from './job-kinds.js'

export function erasureJobs(parts: CleaningParts): JobKind[] {
  return [
    { name: ERASURE_JOBS.player, share: 2, run: ([job]) => finishErasure(parts.shards, job) },
    { name: ERASURE_JOBS.battle, share: 4, run: ([{ owner }], shard) => cleanBattle(parts, shard, owner) },
  ]
}
