import type { Shard } from '../../store/mysql/shard.js'
import type { Pulse } from '../../store/timeline/pulse-row.js'
import { closeShard, examineShards, renameShard, reopenShard } from './closed-shards.js'
import { lostCopies } from './copies.js'
import { lostCorrections } from './corrections.js'
import { undoneErasures } from './erasures.js'
import { forgottenCloses, outdatedRanks } from './events.js'
import { lostGrants } from './grants.js'
import { halfMemberships, undecidedChanges } from './guilds.js'
import { lostHolds, unsettledHolds } from './holds.js'
import { holedLogs } from './logs.js'
import { type Loss, readLosses, recordLoss } from './losses.js'
import { lostOutcomes } from './outcomes.js'
import { lostRankRewards } from './rank-rewards.js'
import { guildCredits } from './rankings.js'
import { lostRequests, lostTime } from './requests.js'
import { doubtfulKeys, outdatedMaintenance } from './staff.js'
import type { Recovery, RepairStep } from './step.js'

/** In order: a grant needs its outcome and the player's guild, and totals and ranks need the grant's result. */
const STEPS: readonly RepairStep[] = [
  lostRequests,
  lostOutcomes,
  lostCopies,
  holedLogs,
  undecidedChanges,
  halfMemberships,
  lostGrants,
  lostCorrections,
  lostHolds,
  unsettledHolds,
  guildCredits,
  forgottenCloses,
  outdatedRanks,
  lostRankRewards,
  undoneErasures,
  doubtfulKeys,
  outdatedMaintenance,
  lostTime,
]

export interface RecoverRequest {
  /** Without it nothing is changed. */
  readonly apply?: boolean
  /** Gets what is found and done, line by line. */
  readonly say?: (line: string) => void
}

export interface RecoverReport {
  /** The indexes of the shards that had lost commits. */
  readonly behind: number[]
  readonly repairs: number
  /** What this recovery and earlier ones could not bring back. A preview has only the earlier ones. */
  readonly losses: Loss[]
}

/** Repairs each shard from what the others hold, and then opens those that were closed. */
export async function recoverShards(
  parts: Omit<Recovery, 'pulses' | 'behind'>,
  { apply = false, say = () => {} }: RecoverRequest,
): Promise<RecoverReport> {
  const first = parts.shards.all[0] as Shard
  const pulses = await examineShards(parts.shards)
  const behind = new Set<Shard>()
  const noteBehind = async (shard: Shard, why: string): Promise<void> => {
    if (behind.has(shard)) return
    behind.add(shard)
    say(`${shard.name} went back in time: ${why}.`)
    if (apply) await closeShard(shard, pulses.get(shard) as Pulse, why)
  }
  for (const [shard, pulse] of pulses) if (pulse.behind !== null) await noteBehind(shard, pulse.behind)

  let repairs = 0
  for (const step of STEPS) {
    for await (const finding of step({ ...parts, pulses, behind })) {
      if (finding.behind) await noteBehind(finding.behind, 'it lacks part of a battle or an event')
      say(`${finding.loss ? 'Lost' : finding.repair ? 'Repair' : 'Note'}: ${finding.what}`)
      if (finding.repair) repairs++
      if (!apply) continue
      if (finding.loss) await recordLoss(first, finding)
      await finding.repair?.()
    }
  }
  if (apply) {
    // Boards go by the first shard's name, and never take a lower total. A run that was killed may have lowered one.
    await renameShard(first)
    for (const shard of behind) {
      await reopenShard(shard, parts.shards.witnesses.highest)
      say(`${shard.name} is open again.`)
    }
  }
  return { behind: [...behind].map(({ index }) => index), repairs, losses: await readLosses(first) }
}
