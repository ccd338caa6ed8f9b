import { refuse } from '../rules/rules.js'
import type { Payment } from './log-format.js'
import type { FoldState } from './state.js'

/** The client may send the command again, and a new hold is then taken for it. */
export const HOLD_LAPSED = refuse('unavailable', 'The payment took too long, and was returned. Try again.')

/** What a battle's log has made of one player's holds. No other command names a hold that one was refused with. */
export interface PlayerHolds {
  /** The hold that they joined with. */
  entry: number | null
  /** Those that hosted the battle, or paid for an action that counted. */
  used: number[]
  /** Given up before the command that names them came, which therefore can't use them. */
  released: number[]
}

/** For each player in whose name the log used a hold, the holds that the battle keeps. Every other one is returned. */
export type UsedHolds = readonly (readonly [player: string, holds: readonly number[]])[]

export function holdsOf({ holds }: FoldState, player: string): PlayerHolds {
  const own = holds.get(player) ?? { entry: null, used: [], released: [] }
  holds.set(player, own)
  return own
}

export function isUsed({ holds }: FoldState, player: string, hold: number): boolean {
  const own = holds.get(player)
  return own !== undefined && (own.entry === hold || own.used.lastIndexOf(hold) !== -1)
}

export function isReleased({ holds }: FoldState, player: string, payment?: Payment): boolean {
  return typeof payment === 'number' && holds.get(player)?.released.includes(payment) === true
}

/** Of a release and the command that names the hold, whichever is first in the log stands. */
export function release(state: FoldState, player: string, hold: number): void {
  if (state.world.endReason !== null || isUsed(state, player, hold) || isReleased(state, player, hold)) return
  holdsOf(state, player).released.push(hold)
}

/** `tookPart` says whose entry is kept. A cancelled battle keeps nothing. */
export function usedHolds({ holds, world }: FoldState, tookPart: (player: string) => boolean): UsedHolds {
  return [...holds].map(([player, { entry, used }]) => {
    if (world.endReason === 'cancelled') return [player, []]
    return [player, entry !== null && tookPart(player) ? [entry, ...used] : [...used]]
  })
}
