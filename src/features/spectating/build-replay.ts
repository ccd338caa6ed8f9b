import type { Definition } from '../../engine/definition.js'
import { Fold } from '../../engine/fold.js'
import { Machine } from '../../engine/machine.js'
import { orPark } from '../../engine/parking.js'
import type { Effects } from '../../engine/replies.js'
import { finalRoster, rosterOf } from '../../engine/roster.js'
import { loadState } from '../../engine/state.js'
import { foldLog, type SegmentRow } from '../../engine/stored-log.js'
import { callWithinLimit } from '../../engine/time-limit.js'
import type { Verdict } from '../../engine/verdict.js'
import { LasthitError } from '../../protocol/errors.js'
import type { ReplayBody } from '../../protocol/feed.js'
import type { Rules } from '../../rules/rules.js'
import type { TimeSlicer } from '../../runtime/time-slicer.js'
import { countingDown, LAST_ACTIONS, type ReadSegment } from './last-actions.js'
import { type Moment, ReplayFrames } from './replay-frames.js'
import { timeAfter } from './segments.js'

/** So many frames are spread over a battle's time, and so many over its log. Most battles get the same from both. */
export const SPREAD_FRAMES = 600
/** A large view gets fewer frames, so that each of the two spreads is expected to fit in this. */
export const SPREAD_BYTES = 4 * 1024 * 1024
export const ENDING_BYTES = 1024 * 1024
const LEAST_GAP_MS = 100

export function prunedError(): LasthitError {
  return new LasthitError('log_pruned', 'This battle’s log has been pruned, so only its ending is left.')
}

export interface EndedBattle {
  readonly rules: Rules
  readonly definition: Definition
  readonly verdict: Verdict
  readonly log: AsyncIterable<SegmentRow>
}

/** Folds an ended battle from its start, and returns a `ReplayBody` as JSON. */
export async function buildReplay(battle: EndedBattle, slicer: TimeSlicer): Promise<string> {
  const builder = orPark(() => new ReplayBuilder(battle))
  await foldLog(builder.fold, () => countingDown(battle.log, battle.verdict.end), {
    async mayFold(next) {
      await slicer.pause()
      orPark(() => builder.before(next))
      return true
    },
    onFolded: (segment, effects) => orPark(() => builder.after(segment, effects)),
  })
  // Pruning began after the battle's row was read.
  if (!builder.fold.ended) throw prunedError()
  return orPark(() => builder.finish())
}

/** A frame is the last of the moments that it stands for, so what it shows stays true until the next of them. */
class ReplayBuilder {
  readonly fold: Fold
  readonly #battle: EndedBattle
  readonly #frames: ReplayFrames
  /** The first moment that no frame shows yet. */
  #unshown: { readonly timeMs: number; readonly position: number } | null = { timeMs: 0, position: 0 }
  #widestGapMs = 0
  /** A second fold of the last segments, which can be looked at between their commands. */
  #stepper: Machine | null = null

  constructor(battle: EndedBattle) {
    this.#battle = battle
    this.fold = new Fold(battle.rules, battle.definition)
    this.#frames = new ReplayFrames(this.#moment())
  }

  before(next: ReadSegment): void {
    const { rules, definition } = this.#battle
    const steps = Number.isFinite(next.actionsLeft)
    if (this.#isDue(next) || (steps && !this.#stepper)) this.#showFold()
    if (steps) this.#stepper ??= new Machine(rules, definition, loadState(this.fold.save()))
  }

  /** The stepper follows the fold, since that checks the answers and stops rules that run away. */
  after(folded: ReadSegment, { faults }: Effects): void {
    const { fold } = this
    if (faults.length > 0) this.#stepper = null
    if (this.#stepper) this.#step(this.#stepper, folded)
    this.#unshown ??= { timeMs: Math.max(0, fold.state.nowMs), position: fold.position }
  }

  finish(): string {
    const { definition, verdict } = this.#battle
    const { deadlineMs } = this.fold.state
    const roster = finalRoster(this.fold.shown.roster(), verdict)
    this.#frames.add({ timeMs: verdict.timeMs, deadlineMs, view: verdict.state, roster }, 'last')
    const head: Omit<ReplayBody, 'state' | 'opening' | 'frames'> = {
      rules: definition.rules,
      outcome: verdict.outcome,
      deadlineMs,
      gapMs: Math.ceil(this.#widestGapMs),
    }
    const { opening, texts } = this.#frames
    return `${JSON.stringify(head).slice(0, -1)},${opening},"frames":[${texts.join(',')}]}`
  }

  /** Whether the fold must be shown now, before this segment changes it. */
  #isDue({ segment, position }: ReadSegment): boolean {
    const nextMs = timeAfter(this.fold.state, segment)
    if (!this.#unshown || nextMs <= 0) return false
    const { timeMs, end } = this.#battle.verdict
    const { bytes, lastBytes } = this.#frames
    const gapMs = Math.max(LEAST_GAP_MS, timeMs / SPREAD_FRAMES, (timeMs * lastBytes) / SPREAD_BYTES)
    this.#widestGapMs = Math.max(this.#widestGapMs, gapMs)
    if (nextMs - this.#unshown.timeMs >= gapMs) return true
    const hasRoom = bytes + lastBytes <= (SPREAD_BYTES * position) / end.position
    return hasRoom && position - this.#unshown.position >= end.position / SPREAD_FRAMES
  }

  #moment(): Moment {
    const { fold } = this
    const { nowMs, deadlineMs } = fold.state
    return { timeMs: nowMs, deadlineMs, view: fold.shown.view(), roster: fold.shown.roster() }
  }

  #showFold(): void {
    this.#frames.add(this.#moment(), 'plain')
    this.#unshown = null
  }

  #step(machine: Machine, { segment, actionsLeft }: ReadSegment): void {
    let left = actionsLeft
    machine.step(segment, ([type]) => {
      if (type !== 'act' || machine.state.endMark) return
      left--
      if (left >= LAST_ACTIONS || left * this.#frames.lastBytes > ENDING_BYTES) return
      this.#frames.add(momentOf(this.#battle.rules, machine), 'ending')
    })
  }
}

function momentOf(rules: Rules, machine: Machine): Moment {
  const { nowMs, deadlineMs, world } = machine.state
  const view = callWithinLimit('view', () => rules.view(world.game, machine.game.context))
  return { timeMs: nowMs, deadlineMs, view, roster: rosterOf(rules, machine, callWithinLimit) }
}
