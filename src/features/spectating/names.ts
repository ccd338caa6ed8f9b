import pLimit from 'p-limit'
import { readVerdict } from '../../battle/closing/outcome-rows.js'
import { readName, readNames } from './name-rows.js'
import type { FeedParts } from './parts.js'

const READS_AT_ONCE = 4
const MAX_KEPT = 2000
const KEEP_MS = 60_000
/** A name is stored a moment after the join, so one that is missing may yet come. */
const FIRST_MISS_MS = 1000

/** The server keeps no profiles, so the lobby takes names from the battles that players joined. */
export class Names {
  readonly #parts: FeedParts
  readonly #limit = pLimit(READS_AT_ONCE)
  readonly #known = new Map<string, { name: Promise<string>; staleAt: number }>()

  constructor(parts: FeedParts) {
    this.#parts = parts
  }

  /** As in that battle, or else in the player's latest; the ID if there is none. It never rejects. */
  of(player: string, battle?: string): Promise<string> {
    const key = JSON.stringify([player, battle])
    const known = this.#known.get(key)
    if (known && performance.now() < known.staleAt) return known.name
    const name = this.#limit(() => this.#read(player, battle))
      .catch((error) => this.#parts.tasks.report('the lobby', error))
      .then((found) => {
        if (!found && !known) entry.staleAt = performance.now() + FIRST_MISS_MS
        return found || player
      })
    const entry = { name, staleAt: performance.now() + KEEP_MS }
    this.#known.delete(key)
    this.#known.set(key, entry)
    const [oldest = key] = this.#known.keys()
    if (this.#known.size > MAX_KEPT) this.#known.delete(oldest)
    return name
  }

  clear(): void {
    this.#known.clear()
  }

  async #read(player: string, battle?: string): Promise<string | null | undefined> {
    const { shards, homeOf } = this.#parts
    if (battle === undefined) {
      const rows = await Promise.all(shards.all.map((shard) => readName(shard, player)))
      return rows.sort((a, b) => (b?.seen_at ?? 0) - (a?.seen_at ?? 0))[0]?.name
    }
    // Or each name in line would wait out a time-out of its own.
    if (homeOf(battle).outages.stalledSince !== null) return null
    const shard = shards.of(battle)
    const row = await readName(shard, player, battle)
    return (
      row?.name ?? (await readNames(shard, battle, (await readVerdict(shard, battle))?.state)).get(player)
    )
  }
}
