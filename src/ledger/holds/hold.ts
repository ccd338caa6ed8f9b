import { randomInt } from 'node:crypto'
import { type RawBuilder, sql } from 'kysely'
import { MAX_COST_ITEMS } from '../../protocol/limits.js'
import type { JobId } from '../../store/jobs/job.js'

/** Each hold has this job until its battle has said whether it uses the hold. */
export const HOLD_JOB = 'hold'

export interface HoldId {
  readonly player: string
  readonly battle: string
  readonly hold: number
}

/** Drawn and not counted, so that a shard which has lost commits does not reuse a number that a log names. */
export function drawHoldNumber(): number {
  return randomInt(2 ** 31 / MAX_COST_ITEMS)
}

/** A hold's cost and its refund have the battle as their source, and the indexes from this one on. */
export function firstIndexOf(hold: number): number {
  return hold * MAX_COST_ITEMS
}

/** Of a cost or a refund in `lasthit_ledger`: the number of its hold. */
export const HOLD_OF_ENTRY = sql<number>`(source_index DIV ${sql.lit(MAX_COST_ITEMS)})`

/** Of a row of `lasthit_ledger`: it is part of this hold's cost. */
export function isCostOf({ player, battle, hold }: HoldId): RawBuilder<boolean> {
  return sql<boolean>`(player_id = ${player} AND source_kind = 'cost' AND source_id = ${battle}
    AND source_index >= ${firstIndexOf(hold)} AND source_index < ${firstIndexOf(hold + 1)})`
}

export function jobOf({ player, battle, hold }: HoldId): JobId {
  return { owner: player, kind: HOLD_JOB, key: `${hold} ${battle}` }
}

export function holdOf({ owner, key }: Omit<JobId, 'kind'>): HoldId {
  return { player: owner, battle: key.slice(key.indexOf(' ') + 1), hold: Number.parseInt(key, 10) }
}
