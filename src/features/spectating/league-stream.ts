import { setTimeout as sleep } from 'node:timers/promises'
import type { SharedFrame } from '../../protocol/frame.js'
import type { ShownLeague } from '../../protocol/league-feed.js'
import { ShownLeagues } from '../events/league/shown-leagues.js'
import { Audience, shareFeedMessage, type Viewer } from './audience.js'
import { Lag } from './lag.js'
import type { FeedParts } from './parts.js'

const REFRESH_MS = 1000

/** Tells everyone in a lobby how the leagues stand, from one reading a second. */
export class LeagueStream {
  readonly #parts: FeedParts
  readonly #leagues: ShownLeagues
  readonly #lag: Lag<ShownLeague[]>
  readonly #audience = new Audience()
  /** Null while there is no league to show. */
  #frame: SharedFrame | null = null
  #running = false

  constructor(parts: FeedParts) {
    this.#parts = parts
    this.#leagues = new ShownLeagues(parts.shards, parts.rankings)
    this.#lag = new Lag(parts.settings.spectatorDelayMs)
  }

  /** Returns the function that leaves. */
  enter(viewer: Viewer): () => void {
    this.#audience.add(viewer)
    if (this.#frame) viewer.send([this.#frame])
    if (!this.#running) void this.#run()
    return () => void this.#audience.delete(viewer)
  }

  async #run(): Promise<void> {
    this.#running = true
    while (this.#audience.size > 0) {
      await this.#refresh().catch((error) => this.#parts.tasks.report('the lobby’s leagues', error))
      await sleep(REFRESH_MS, null, { ref: false })
    }
    this.#frame = null
    this.#running = false
  }

  async #refresh(): Promise<void> {
    const leagues = this.#lag.pass(await this.#leagues.read()) ?? []
    if (leagues.length === 0 && !this.#frame) return
    const frame = shareFeedMessage({ type: 'leagues', leagues })
    this.#frame = leagues.length > 0 ? frame : null
    await this.#audience.tell(this.#parts.slicer, () => [frame])
  }
}
