import type { Viewer } from './audience.js'
import { Breather } from './breather.js'
import { Lobby } from './lobby.js'
import type { FeedParts } from './parts.js'
import { Replays } from './replays.js'
import { Show } from './show.js'

/** All that a node shows to spectators. Its cost follows what is watched, and hardly how many watch. */
export class Feed {
  readonly lobby: Lobby
  readonly replays: Replays
  readonly #parts: FeedParts
  readonly #shows = new Map<string, Show>()

  constructor(parts: Omit<FeedParts, 'breather'>) {
    this.#parts = { ...parts, breather: new Breather() }
    this.lobby = new Lobby(this.#parts)
    this.replays = new Replays(this.#parts)
  }

  /** Returns the function that stops watching. */
  watch(id: string, viewer: Viewer): () => void {
    const show = this.#shows.get(id) ?? new Show(this.#parts, id, () => this.#shows.delete(id))
    this.#shows.set(id, show)
    show.enter(viewer)
    return () => show.leave(viewer)
  }
}
