import { type Tick, Ticker } from '../../battle/connections/ticker.js'
import type { Fold } from '../../engine/fold.js'
import { finalRoster } from '../../engine/roster.js'
import { clockOf, countActions } from '../../engine/summary.js'
import type { Verdict } from '../../engine/verdict.js'
import type { RosterEntry } from '../../protocol/feed.js'
import { SharedFrame, shareMessage } from '../../protocol/frame.js'
import type { Clock, Outcome } from '../../protocol/messages.js'
import { shareFeedMessage } from './audience.js'
import { readNames } from './name-rows.js'
import { type FeedParts, horizon } from './parts.js'
import { Payments } from './payments.js'
import { RosterStream } from './roster-stream.js'
import { clockAt } from './running-clock.js'

interface Shown {
  readonly rules: string
  readonly event: string | null
  readonly clock: Clock
  /** When battle time was zero; null while it stands still. */
  readonly zeroStamp: number | null
}

/** The frames of one change. They must reach those who have the scene before it, and nobody who comes after. */
export interface Change {
  /** Only for those who asked for details. It goes first, so that the rest finds its names there. */
  readonly roster?: readonly SharedFrame[]
  readonly frames: Tick
}

/** One battle as its spectators have it, and the frames that bring a newcomer there. */
export class BattleScene {
  readonly #parts: FeedParts
  readonly #id: string
  readonly #ticker = new Ticker()
  readonly #roster = new RosterStream()
  #shown: Shown | null = null
  #welcome: SharedFrame[] | null = null
  #ending: { outcome: Outcome; payments: Payments } | null = null
  #waiting = false
  #actions = 0
  #toldActions: number | null = null

  constructor(parts: FeedParts, id: string) {
    this.#parts = parts
    this.#id = id
  }

  get isEmpty(): boolean {
    return this.#shown === null
  }

  get isOver(): boolean {
    return this.#ending !== null
  }

  advance(fold: Fold, view: unknown): Change | null {
    if (!this.#ticker.isBehind(fold)) return null
    const { rules, event } = fold.definition
    const { paused, zeroStamp } = fold.state
    const roster = this.#roster.next(fold.shown.roster())
    this.#shown = { rules, event, clock: clockOf(fold), zeroStamp: paused || fold.ended ? null : zeroStamp }
    this.#welcome = null
    this.#actions = countActions(fold)
    this.#toldActions ??= this.#actions
    return { roster, frames: this.#ticker.next(fold, fold.shown.forOutsiders(view)) }
  }

  setWaiting(waiting: boolean): Change | null {
    if (waiting === this.#waiting) return null
    this.#waiting = waiting
    return this.#announce([shareMessage({ type: 'waiting', waiting }), this.clockFrame()])
  }

  /** Reads what the ending needs, and returns the function that makes it part of the scene. */
  async prepareEnding(verdict: Verdict, isNews: boolean): Promise<() => Change> {
    const payments = new Payments(this.#parts, this.#id, verdict)
    const roster = finalRoster(this.#roster.players, verdict)
    if (isNews) return () => this.#end(verdict, payments, roster)
    // A fold made from the outcome alone has no names.
    const [names] = await Promise.all([
      readNames(this.#parts.shards.of(this.#id), this.#id, verdict.state),
      payments.prime(),
    ])
    const named = roster.map((entry) =>
      entry.name === entry.id ? { ...entry, name: names.get(entry.id) ?? entry.id } : entry,
    )
    return () => this.#end(verdict, payments, named)
  }

  pollPayments(): Change | null {
    const messages = this.#ending?.payments.poll() ?? []
    return messages.length > 0 ? this.#announce(messages.map(shareFeedMessage)) : null
  }

  clockFrame(): SharedFrame {
    const { clock, zeroStamp } = this.#shown as Shown
    return shareMessage({
      type: 'clock',
      clock: clockAt(this.#parts, { id: this.#id, clock, zeroStamp }, horizon(this.#parts)),
    })
  }

  /** Says that players have acted since the last call, if they have. */
  takeActivity(): SharedFrame[] {
    if (this.#actions === this.#toldActions) return []
    this.#toldActions = this.#actions
    return [shareFeedMessage({ type: 'acted', actions: this.#actions })]
  }

  greeting(details: boolean): SharedFrame[] {
    const { rules, event, zeroStamp } = this.#shown as Shown
    this.#welcome ??= [
      new SharedFrame(
        Buffer.from(this.#ticker.joined({ lastSeq: 0, resumed: false, player: null, rules })),
        false,
      ),
      shareFeedMessage({ type: 'watching', delayMs: this.#parts.settings.spectatorDelayMs, event }),
      ...(this.#waiting ? [shareMessage({ type: 'waiting', waiting: true })] : []),
      ...this.#endingFrames(),
    ]
    return [
      ...(details ? [this.#roster.whole] : []),
      ...this.#welcome,
      ...(zeroStamp === null ? [] : [this.clockFrame()]),
    ]
  }

  #end({ outcome }: Verdict, payments: Payments, players: RosterEntry[]): Change {
    this.#ending = { outcome, payments }
    return { roster: this.#roster.next(players), ...this.#announce(this.#endingFrames()) }
  }

  #announce(frames: readonly SharedFrame[]): Change {
    this.#welcome = null
    return { frames: () => frames }
  }

  #endingFrames(): SharedFrame[] {
    if (!this.#ending) return []
    const { outcome, payments } = this.#ending
    return [
      shareMessage({ type: 'ended', outcome }),
      shareFeedMessage({ type: 'rewards', rewards: payments.rewards }),
    ]
  }
}
