import { readVerdict } from '../battle/store/outcome-rows.js'
import { namesIn } from '../protocol/names.js'
import type { FeedParts } from './parts.js'

const READS_AT_ONCE = 8

/** The server keeps no profiles, so the lobby takes names from the final views of the battles that it lists. */
export class Names {
  readonly #parts: FeedParts
  #byBattle = new Map<string, ReadonlyMap<string, string> | undefined>()

  constructor(parts: FeedParts) {
    this.#parts = parts
  }

  /** Reads a few more of these ended battles, newest first, and forgets all others. */
  async learn(battles: readonly string[]): Promise<void> {
    const { shards, tasks } = this.#parts
    this.#byBattle = new Map(battles.map((id) => [id, this.#byBattle.get(id)]))
    const unread = battles.filter((id) => !this.#byBattle.get(id)).slice(0, READS_AT_ONCE)
    await Promise.all(
      unread.map((id) =>
        readVerdict(shards.of(id), id).then(
          (verdict) => this.#byBattle.set(id, namesIn(verdict?.state)),
          (error) => tasks.report('the lobby', error),
        ),
      ),
    )
  }

  /** As in that battle, or else in the newest that has the player; the ID if none does. */
  of(player: string, battle?: string): string {
    const known = battle === undefined ? [...this.#byBattle.values()] : [this.#byBattle.get(battle)]
    return known.find((names) => names?.has(player))?.get(player) ?? player
  }
}
