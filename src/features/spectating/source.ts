import { readBattle } from '../../battle/battle-rows.js'
import { readVerdict } from '../../battle/closing/outcome-rows.js'
import { anonymousVerdict } from '../../battle/erasure/erased-players.js'
import { foldStored } from '../../battle/log/log-rows.js'
import { finalFold } from '../../engine/final-fold.js'
import { Fold } from '../../engine/fold.js'
import { orPark } from '../../engine/parking.js'
import type { SegmentRow } from '../../engine/stored-log.js'
import type { Verdict } from '../../engine/verdict.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type FeedParts, horizon } from './parts.js'
import { lastStampOf } from './segments.js'

const READ_AGAIN_MS = 1000

/** Reads the battle as spectators may see it now. `use` may look at the fold and the view only until it returns. */
export type Source = <T>(
  use: (fold: Fold, view: unknown) => T,
) => Promise<{ seen: T; verdict: Verdict | null }>

/** A source gives a verdict only once its fold has ended. */
export function sourceOf(parts: FeedParts, id: string): Source {
  if (parts.settings.spectatorDelayMs > 0) {
    const delayed = new DelayedFold(parts, id)
    return (use) =>
      parts.runaways.unlessGivenUp(id, async () => {
        const { fold, verdict } = await delayed.advance()
        return { seen: orPark(() => use(fold, fold.shown.view())), verdict }
      })
  }
  return async (use) => {
    const battle = await parts.battles.open(id)
    const { fold, closing } = battle
    return battle.read((view) => ({ seen: use(fold, view), verdict: fold.ended ? closing.verdict : null }))
  }
}

/** A fold of its own that stays behind the horizon, so that even a first snapshot holds nothing newer. */
class DelayedFold {
  readonly #parts: FeedParts
  readonly #id: string
  readonly #shard: Shard
  #fold: Fold | null = null
  #loadedAt = 0
  /** The log is read again once the horizon has come this far. */
  #readAt = Number.NEGATIVE_INFINITY

  constructor(parts: FeedParts, id: string) {
    this.#parts = parts
    this.#id = id
    this.#shard = parts.shards.of(id)
  }

  async advance(): Promise<{ fold: Fold; verdict: Verdict | null }> {
    if (!this.#fold || this.#loadedAt < this.#shard.timeline.resetAt) {
      this.#fold = await this.#load()
      this.#loadedAt = performance.now()
    }
    const fold = this.#fold
    const until = horizon(this.#parts)
    const mayFold = async (segment: SegmentRow): Promise<boolean> => {
      await this.#parts.slicer.pause()
      const stamp = lastStampOf(JSON.parse(segment.body))
      if (stamp > until) this.#readAt = stamp
      return stamp <= until
    }
    if (until >= this.#readAt) {
      await foldStored(this.#shard, fold, { mayFold })
      // Unless a segment is waiting, the next has yet to be written, and is then held back for the whole delay.
      if (this.#readAt <= until)
        this.#readAt = until + Math.min(READ_AGAIN_MS, this.#parts.settings.spectatorDelayMs / 2)
    }
    return { fold, verdict: (fold.ended && (await readVerdict(this.#shard, this.#id))) || null }
  }

  async #load(): Promise<Fold> {
    const stored = await readBattle(this.#shard, this.#id)
    const { definition, verdict } = stored
    if (verdict && verdict.end.stamp <= horizon(this.#parts))
      return finalFold(definition, anonymousVerdict(this.#parts.rules, stored, verdict))
    const rules = this.#parts.rules.pinnedBy(definition)
    const saved = await this.#shard.use((db) =>
      db
        .selectFrom('lasthit_checkpoints')
        .select('state')
        .where('battle_id', '=', this.#id)
        .executeTakeFirst(),
    )
    const fold = orPark(() => {
      const restored = saved && new Fold(rules, definition, saved.state)
      return restored && restored.state.stamp <= horizon(this.#parts) ? restored : new Fold(rules, definition)
    })
    fold.shown.erased = stored.erased
    return fold
  }
}
