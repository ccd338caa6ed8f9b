import type { RosterEntry } from '../../protocol/feed.js'
import type { SharedFrame } from '../../protocol/frame.js'
import { Mirror } from '../../protocol/patch.js'
import { shareFeedMessage } from './audience.js'

/** A battle's roster as its spectators have it, and the frames that move them on. */
export class RosterStream {
  readonly #mirror = new Mirror([])
  #whole: SharedFrame | null = null

  get players(): RosterEntry[] {
    return this.#mirror.state as RosterEntry[]
  }

  /** For a spectator who is to get the patches after the latest. */
  get whole(): SharedFrame {
    this.#whole ??= shareFeedMessage({ type: 'roster', players: this.players })
    return this.#whole
  }

  next(players: readonly RosterEntry[]): SharedFrame[] {
    const patch = this.#mirror.update(players)
    if (patch.length === 0) return []
    this.#whole = null
    return [shareFeedMessage({ type: 'rosterPatch', patch })]
  }
}
