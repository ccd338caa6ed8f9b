import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import pLimit from 'p-limit'
import { readBattle } from '../battle/store/battle-rows.js'
import { LasthitError } from '../protocol/errors.js'
import { film, prunedError } from './film.js'
import { type FeedParts, horizon } from './parts.js'

const AT_ONCE = 2
const MAX_WAITING = 16
const MAX_KEPT = 32
/** A refusal is kept this long, so that a crowd which asks too early shares one answer. */
const REFUSAL_MS = 500

/** Replays as gzipped JSON. Each is made once for all who ask, and the latest few are kept. */
export class Replays {
  readonly #parts: FeedParts
  readonly #limit = pLimit(AT_ONCE)
  readonly #kept = new Map<string, Promise<Buffer>>()

  constructor(parts: FeedParts) {
    this.#parts = parts
  }

  async get(id: string): Promise<Buffer> {
    const replay = this.#kept.get(id) ?? this.#start(id)
    // A map keeps the order of insertion, so its first key is the one least lately used.
    this.#kept.delete(id)
    this.#kept.set(id, replay)
    const [oldest = id] = this.#kept.keys()
    if (this.#kept.size > MAX_KEPT) this.#kept.delete(oldest)
    return replay
  }

  #start(id: string): Promise<Buffer> {
    if (this.#limit.pendingCount >= MAX_WAITING)
      throw new LasthitError('rate_limited', 'This node is making too many replays. Try again.')
    const replay = this.#limit(() => this.#make(id))
    replay.catch(() =>
      setTimeout(() => this.#kept.get(id) === replay && this.#kept.delete(id), REFUSAL_MS).unref(),
    )
    return replay
  }

  async #make(id: string): Promise<Buffer> {
    const { definition, verdict, pruned } = await readBattle(this.#parts.shards.of(id), id)
    const heldBack =
      this.#parts.settings.spectatorDelayMs > 0 && (verdict?.end.stamp ?? 0) > horizon(this.#parts)
    if (!verdict || heldBack)
      throw new LasthitError('battle_not_ended', 'A battle has a replay once it has ended.')
    if (verdict.outcome.reason === 'void')
      throw new LasthitError('battle_void', 'A void battle has no replay.')
    if (pruned) throw prunedError()
    return promisify(gzip)(
      await this.#parts.runaways.unlessGivenUp(id, () => film(this.#parts, definition, verdict)),
    )
  }
}
