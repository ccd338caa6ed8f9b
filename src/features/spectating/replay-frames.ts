import type { ReplayStep, RosterEntry } from '../../protocol/feed.js'
import { Mirror } from '../../protocol/patch.js'

/** A battle as spectators see it at one moment. */
export interface Moment {
  readonly timeMs: number
  readonly deadlineMs: number
  readonly view: unknown
  readonly roster: readonly RosterEntry[]
}

/** The frames of a replay as JSON, each holding what changed since the one before. */
export class ReplayFrames {
  /** The members of a `ReplayBody` that say how the battle began. */
  readonly opening: string
  readonly texts: string[] = []
  bytes = 0
  /** The size of the latest frame, and so the best guess at the next one's. */
  lastBytes = 0
  readonly #view: Mirror
  readonly #roster: Mirror
  #deadlineMs: number

  constructor({ view, roster, deadlineMs }: Moment) {
    this.#view = new Mirror(view)
    this.#roster = new Mirror(roster)
    this.#deadlineMs = deadlineMs
    this.opening = JSON.stringify({ state: this.#view.state, opening: { roster, deadlineMs } }).slice(1, -1)
  }

  /** A moment that looks like the one before makes no frame, unless it is the last. */
  add({ timeMs, deadlineMs, view, roster }: Moment, kind: 'plain' | 'ending' | 'last'): void {
    const step: ReplayStep = {
      timeMs: Math.max(0, timeMs),
      patch: this.#view.update(view),
      roster: this.#roster.update(roster),
      deadlineMs,
      ending: kind === 'plain' ? undefined : true,
    }
    const changed = step.patch.length + step.roster.length > 0 || deadlineMs !== this.#deadlineMs
    if (!changed && kind !== 'last') return
    const text = JSON.stringify(step)
    this.#deadlineMs = deadlineMs
    this.texts.push(text)
    this.lastBytes = Buffer.byteLength(text)
    this.bytes += this.lastBytes
  }
}
