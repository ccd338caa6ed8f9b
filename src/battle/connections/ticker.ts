import type { Fold } from '../../engine/fold.js'
import { clockOf } from '../../engine/summary.js'
import {
  COMPACT_V1,
  COMPACT_V2,
  encodeCompact,
  encodeCompactV1,
  type Subprotocol,
} from '../../protocol/compact.js'
import { type Frame, frameWithSecret, SharedFrame, shareMessage } from '../../protocol/frame.js'
import type { Clock } from '../../protocol/messages.js'
import { changesOf, Mirror } from '../../protocol/patch.js'

/** The frames that bring a client up to date, in its encoding. Ask for them before the next tick. */
export type Tick = (subprotocol: Subprotocol) => readonly SharedFrame[]

type Greeting = { lastSeq: number; resumed: boolean; player: string | null; rules: string }

/** The state of a battle as a group of clients has it, and the ticks that move them on. */
export class Ticker {
  readonly #mirror = new Mirror(null)
  #position = -1
  #clock: Clock | null = null
  /** Whether every client has that position and time. After a change with no tick, only newcomers do. */
  #inStep = false
  #zeroStamp = 0
  #snapshot: string | null = null

  isBehind(fold: Fold): boolean {
    return this.#position !== fold.position
  }

  /** Each encoding is made once, and only if someone asks for it. */
  next(fold: Fold, view: unknown): Tick {
    const patch = this.isBehind(fold) ? this.#mirror.update(view) : []
    const { position } = fold
    const positionStep = position - this.#position
    const clock = clockOf(fold)
    const before = this.#clock
    const rest: SharedFrame[] = []
    const { zeroStamp } = fold.state
    // An outage was left out, so the clients' clocks are ahead.
    const wasSetBack = zeroStamp !== this.#zeroStamp && !clock.paused
    // No tick carries the time of an ending that leaves the view as it was.
    const endedUnseen = fold.ended && patch.length === 0 && before?.timeMs !== clock.timeMs
    if (before && (wasSetBack || endedUnseen || hasChanged(before, clock)))
      rest.push(shareMessage({ type: 'clock', clock }))
    this.#zeroStamp = zeroStamp
    this.#position = position
    this.#clock = clock
    const { timeMs } = clock
    if (patch.length === 0) {
      if (positionStep !== 0 || timeMs !== before?.timeMs) this.#inStep = false
      return () => rest
    }
    this.#snapshot = null
    const times =
      this.#inStep && before ? [1, positionStep, 2, timeMs - before.timeMs] : [~1, position, ~2, timeMs]
    this.#inStep = true
    const encode = (subprotocol: Subprotocol): SharedFrame => {
      if (subprotocol === COMPACT_V2) return new SharedFrame(encodeCompact([...patch, ...times]), true)
      if (subprotocol === COMPACT_V1) return new SharedFrame(encodeCompactV1([position, timeMs, patch]), true)
      return shareMessage({ type: 'tick', position, timeMs, changes: changesOf(this.#mirror.state, patch) })
    }
    const made: Partial<Record<Subprotocol, SharedFrame[]>> = {}
    return (subprotocol) => {
      made[subprotocol] ??= [encode(subprotocol), ...rest]
      return made[subprotocol]
    }
  }

  /** The `joined` message for a client that is to get the ticks after the latest. The state is encoded once. */
  joined(greeting: Greeting): string {
    this.#snapshot ??= JSON.stringify(this.#mirror.state)
    const head = JSON.stringify({ type: 'joined', ...greeting, position: this.#position, clock: this.#clock })
    return `${head.slice(0, -1)},"state":${this.#snapshot}}`
  }

  joinedPrivately(greeting: Greeting, privateJson: string): Frame {
    return frameWithSecret(this.joined(greeting).slice(0, -1), `,"privateView":${privateJson}}`)
  }
}

function hasChanged(before: Clock, after: Clock): boolean {
  const started = before.timeMs < 0 && after.timeMs >= 0
  // Undefined outside maintenance, and null in one with no message.
  const toldAnew = before.maintenance?.message !== after.maintenance?.message
  return started || toldAnew || before.paused !== after.paused || before.deadlineMs !== after.deadlineMs
}
