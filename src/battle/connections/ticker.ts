import type { Fold } from '../../engine/fold.js'
import { clockOf } from '../../engine/summary.js'
import { type SharedFrame, shareCompactTick, shareMessage } from '../../protocol/frame.js'
import type { Clock } from '../../protocol/messages.js'
import { changesOf, Mirror } from '../../protocol/patch.js'

/** The frames that bring a client up to date, in either encoding. Ask for them before the next tick. */
export type Tick = (compact: boolean) => readonly SharedFrame[]

/** The state of a battle as a group of clients has it, and the ticks that move them on. */
export class Ticker {
  readonly #mirror = new Mirror(null)
  #position = -1
  #clock: Clock | null = null
  #zeroStamp = 0
  #snapshot: string | null = null

  isBehind(fold: Fold): boolean {
    return this.#position !== fold.position
  }

  /** Each encoding is made once, and only if someone asks for it. */
  next(fold: Fold, view: unknown): Tick {
    const patch = this.isBehind(fold) ? this.#mirror.update(view) : []
    const { position } = fold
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
    if (patch.length === 0) return () => rest
    this.#snapshot = null
    const { timeMs } = clock
    let binary: SharedFrame[] | undefined
    let json: SharedFrame[] | undefined
    return (compact) => {
      if (compact) {
        binary ??= [shareCompactTick([position, timeMs, patch]), ...rest]
        return binary
      }
      json ??= [
        shareMessage({ type: 'tick', position, timeMs, changes: changesOf(this.#mirror.state, patch) }),
        ...rest,
      ]
      return json
    }
  }

  /** The `joined` message for a client that is to get the ticks after the latest. The state is encoded once. */
  joined(
    greeting: { lastSeq: number; resumed: boolean; player: string | null; rules: string },
    privateJson?: string,
  ): string {
    this.#snapshot ??= JSON.stringify(this.#mirror.state)
    const head = JSON.stringify({ type: 'joined', ...greeting, position: this.#position, clock: this.#clock })
    const own = privateJson === undefined ? '' : `,"privateView":${privateJson}`
    return `${head.slice(0, -1)},"state":${this.#snapshot}${own}}`
  }
}

function hasChanged(before: Clock, after: Clock): boolean {
  const started = before.timeMs < 0 && after.timeMs >= 0
  // Undefined outside maintenance, and null in one with no message.
  const toldAnew = before.maintenance?.message !== after.maintenance?.message
  return started || toldAnew || before.paused !== after.paused || before.deadlineMs !== after.deadlineMs
}
