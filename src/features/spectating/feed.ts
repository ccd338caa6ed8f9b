import type { ErasedSeat } from '../../battle/erasure/erasure-news.js'
import { LasthitError } from '../../protocol/errors.js'
import { TimeSlicer } from '../../runtime/time-slicer.js'
import type { Viewer } from './audience.js'
import { Charts } from './charts.js'
import { LeagueStream } from './league-stream.js'
import { Lobby } from './lobby.js'
import type { FeedParts } from './parts.js'
import { Replays } from './replays.js'
import { SpectatorStream } from './spectator-stream.js'

/** A load waits for the same MySQL connections as the log, and goes on though its spectator has left. */
export const MAX_LOADING = 256

/** All that a node shows to spectators. Its cost follows what is watched, and hardly how many watch. */
export class Feed {
  readonly leagues: LeagueStream
  readonly lobby: Lobby
  readonly replays: Replays
  readonly charts: Charts
  readonly #parts: FeedParts
  readonly #streams = new Map<string, SpectatorStream>()
  #loading = 0

  constructor(parts: Omit<FeedParts, 'slicer'>) {
    this.#parts = { ...parts, slicer: new TimeSlicer() }
    this.leagues = new LeagueStream(this.#parts)
    this.lobby = new Lobby(this.#parts)
    this.replays = new Replays(this.#parts)
    this.charts = new Charts(this.#parts)
  }

  /** `details` adds the roster, and the clock every second. Returns the function that stops watching. */
  watch(id: string, viewer: Viewer, details = false): () => void {
    const stream = this.#streams.get(id) ?? this.#start(id)
    stream.enter(viewer, details)
    return () => stream.leave(viewer)
  }

  /** Drops all that was made while these players could still be shown. */
  forget(seats: readonly ErasedSeat[]): void {
    this.lobby.forget([...new Set(seats.map(({ player }) => player))])
    for (const { battle } of seats) {
      this.replays.forget(battle)
      this.charts.forget(battle)
      this.#streams.get(battle)?.fail(new LasthitError('unavailable', 'The battle has changed.'))
      this.#streams.delete(battle)
    }
  }

  #start(id: string): SpectatorStream {
    if (this.#loading >= MAX_LOADING)
      throw new LasthitError('rate_limited', 'This node is loading too many battles. Try again.')
    this.#loading++
    const stream: SpectatorStream = new SpectatorStream(this.#parts, id, {
      onLoaded: () => this.#loading--,
      onOver: () => this.#streams.get(id) === stream && this.#streams.delete(id),
    })
    this.#streams.set(id, stream)
    return stream
  }
}
