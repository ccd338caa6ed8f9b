import type { BattleFacts, Player } from '../rules.js'
import type { Roll } from './damage.js'

const LAST_HITS = 10
const NOTABLE_HITS = 5

export type AttackResult = { readonly damage: number; readonly critical: boolean; readonly readyAtMs: number }

/** A blow to a boss or a crystal. */
export interface Hit {
  readonly player: string
  readonly atMs: number
  readonly damage: number
  readonly critical: boolean
  readonly hpBefore: number
  readonly hpAfter: number
}

export interface HitLog {
  last: Hit[]
  notable: Hit[]
}

export interface HitsView {
  /** The five heaviest so far, in no order. */
  readonly notableHits: readonly Hit[]
  /** The final ten, oldest first. Empty until the battle is over, since they would change on every tick. */
  readonly lastHits: readonly Hit[]
}

export function recordHit(
  { last, notable }: HitLog,
  player: Player,
  { damage, critical }: Roll,
  hpAfter: number,
  atMs: number,
): void {
  const hit = { player: player.id, atMs, damage, critical, hpBefore: hpAfter + damage, hpAfter }
  if (last.push(hit) > LAST_HITS) last.shift()
  // A newcomer takes the lightest's slot. Sorting would move the others, and send them all again.
  let slot = notable.length
  let lightest = damage
  for (let index = 0; notable.length === NOTABLE_HITS && index < NOTABLE_HITS; index++) {
    const other = notable[index]?.damage ?? 0
    if (other >= lightest) continue
    lightest = other
    slot = index
  }
  if (slot < NOTABLE_HITS) notable[slot] = { ...hit }
}

export function viewHits({ last, notable }: HitLog, { over }: BattleFacts): HitsView {
  return { notableHits: notable, lastHits: over ? last : [] }
}
