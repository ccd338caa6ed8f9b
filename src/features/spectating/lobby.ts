import { LasthitError } from '../../protocol/errors.js'
import type { LobbyFilter } from '../../protocol/lobby.js'
import type { Viewer } from './audience.js'
import { type Listed, Listing } from './listing.js'
import { LobbyStream } from './lobby-stream.js'
import type { FeedParts } from './parts.js'
import { Search } from './search.js'
import { Turns } from './turns.js'

export const MAX_SEARCHES = 64

/** The lists of battles that spectators have open on this node. Those who ask for the same one share it. */
export class Lobby {
  readonly #parts: FeedParts
  readonly #listing: Listing
  readonly #streams = new Map<string, LobbyStream>()
  /** A search may read every open battle, so they take turns, and leave each shard's other connections alone. */
  readonly #turns = new Turns()

  constructor(parts: FeedParts) {
    this.#parts = parts
    this.#listing = new Listing(parts)
  }

  forget(players: readonly string[]): void {
    this.#listing.forget(players)
  }

  /** Returns the function that leaves. */
  enter(filter: LobbyFilter, page: number, viewer: Viewer): () => void {
    const { search: text = '', by, fought = false } = filter
    const key = JSON.stringify([text, text && by, fought])
    const running = this.#streams.get(key)
    if (running) return running.enter(page, viewer)
    if (text && this.#streams.size >= MAX_SEARCHES)
      throw new LasthitError('rate_limited', 'This node is running too many searches. Try again.')

    const stream = new LobbyStream(this.#parts)
    const search = new Search(filter)
    const read = async (): Promise<Listed | null> => (stream.watched ? this.#listing.read(search) : null)
    const leave = stream.enter(page, viewer)
    this.#streams.set(key, stream)
    void stream.run(text ? () => this.#turns.take(read) : read, () => this.#streams.delete(key))
    return leave
  }
}
