import { finalFold } from '../battle/fold/final-fold.js'
import { Fold } from '../battle/fold/fold.js'
import type { Segment } from '../battle/fold/log-format.js'
import type { Verdict } from '../battle/fold/verdict.js'
import { orPark } from '../battle/parking.js'
import { readBattle } from '../battle/store/battle-rows.js'
import { readLog, type SegmentRow } from '../battle/store/log-rows.js'
import { readVerdict } from '../battle/store/outcome-rows.js'
import type { Shard } from '../mysql/shard.js'
import { type FeedParts, horizon } from './parts.js'

const READ_AGAIN_MS = 1000

/** Reads the battle as spectators may see it now. `use` may look at the fold and the view only until it returns. */
export type Source = <T>(
  use: (fold: Fold, view: unknown) => T,
) => Promise<{ seen: T; verdict: Verdict | null }>

/** A source gives a verdict only once its fold has ended. */
export function sourceOf(parts: FeedParts, id: string): Source {
  if (parts.settings.spectatorDelayMs > 0) {
    const past = new Past(parts, id)
    return (use) =>
      parts.runaways.unlessGivenUp(id, async () => {
        const { fold, verdict } = await past.advance()
        return { seen: orPark(() => use(fold, fold.view())), verdict }
      })
  }
  return async (use) => {
    const battle = await parts.battles.open(id)
    const { fold, finale } = battle
    return battle.read((view) => ({ seen: use(fold, view), verdict: fold.ended ? finale.verdict : null }))
  }
}

function lastStampOf({ body }: SegmentRow): number {
  const { batches }: Segment = JSON.parse(body)
  return batches.reduce((latest, [, , stamp]) => Math.max(latest, stamp), 0)
}

/** A fold of its own that stays behind the horizon, so that even a first snapshot holds nothing newer. */
class Past {
  readonly #parts: FeedParts
  readonly #id: string
  readonly #shard: Shard
  #fold: Fold | null = null
  #log: AsyncGenerator<SegmentRow> | null = null
  #held: SegmentRow | null = null
  #readAt = 0

  constructor(parts: FeedParts, id: string) {
    this.#parts = parts
    this.#id = id
    this.#shard = parts.shards.of(id)
  }

  async advance(): Promise<{ fold: Fold; verdict: Verdict | null }> {
    this.#fold ??= await this.#load()
    const fold = this.#fold
    const until = horizon(this.#parts)
    while (!fold.ended) {
      this.#held ??= await this.#read(fold.position)
      const segment = this.#held
      if (!segment || lastStampOf(segment) > until) break
      await this.#parts.breather.pause()
      orPark(() => fold.apply(segment.body))
      this.#held = null
    }
    return { fold, verdict: (fold.ended && (await readVerdict(this.#shard, this.#id))) || null }
  }

  async #load(): Promise<Fold> {
    const { definition, verdict } = await readBattle(this.#shard, this.#id)
    if (verdict && verdict.end.stamp <= horizon(this.#parts)) return finalFold(definition, verdict)
    const rules = this.#parts.rules.pinnedBy(definition)
    const saved = await this.#shard.use((db) =>
      db
        .selectFrom('lasthit_checkpoints')
        .select('state')
        .where('battle_id', '=', this.#id)
        .executeTakeFirst(),
    )
    return orPark(() => {
      const restored = saved && new Fold(rules, definition, saved.state)
      return restored && restored.state.stamp <= horizon(this.#parts) ? restored : new Fold(rules, definition)
    })
  }

  async #read(after: number): Promise<SegmentRow | null> {
    if (!this.#log && performance.now() < this.#readAt) return null
    // Forgotten while it is read, since a reader that has thrown gives nothing more.
    const log = this.#log ?? readLog(this.#shard, this.#id, after)
    this.#log = null
    const { done, value } = await log.next()
    if (done) {
      this.#readAt = performance.now() + Math.min(READ_AGAIN_MS, this.#parts.settings.spectatorDelayMs / 2)
      return null
    }
    this.#log = log
    return value
  }
}
