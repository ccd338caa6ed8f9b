import type { Fold } from '../../engine/fold.js'
import { orPark } from '../../engine/parking.js'
import type { Effects } from '../../engine/replies.js'
import type { SegmentRow } from '../../engine/stored-log.js'
import type { Shard } from '../../store/mysql/shard.js'
import { FoldReader } from './fold-reader.js'
import { foldStored } from './log-rows.js'
import type { RuleRunner } from './rule-runner.js'

const SILENCE_MS = 1000
/** A segment that is known to exist is usually on its way, and gets this long to arrive. */
const GAP_MS = 40
const MAX_EARLY = 256

/** Keeps a fold up with its log: from segments as they are published, and from MySQL when some go missing. */
export class LogFollower {
  readonly fold: Fold
  readonly reader: FoldReader
  /** The segment that was folded last. */
  latest: SegmentRow | null = null
  /** When that was, or when the battle was loaded, by `performance.now()`. */
  foldedAt = performance.now()
  readonly #shard: Shard
  readonly #listeners: ((effects: Effects) => void)[] = []
  readonly #early = new Map<number, string>()
  #head = 0
  #heardAt = performance.now()
  #reading: Promise<void> | null = null
  #readingNext: Promise<void> | null = null

  constructor(shard: Shard, fold: Fold, runner: RuleRunner) {
    this.fold = fold
    this.reader = new FoldReader(fold, runner)
    this.#shard = shard
  }

  /** Listeners are called in this order after each segment, whoever wrote it. */
  onSegment(listener: (effects: Effects) => void): void {
    this.#listeners.push(listener)
  }

  /** Takes a durable segment, in any order and any number of times. */
  accept(position: number, body: string): void {
    const { fold } = this
    if (position <= fold.position || fold.ended) return
    if (position > fold.position + 1) {
      this.expect(position)
      if (this.#early.size < MAX_EARLY) this.#early.set(position, body)
      return
    }
    this.#onFolded(
      { position, body },
      this.#change(() => fold.apply(body, 'live')),
    )
  }

  /** For a draft that did not become the log's next segment, or is not known to have. */
  discardDraft(): void {
    if (this.fold.hasDraft) this.#change(() => this.fold.discardDraft())
  }

  /** Notes that another node has reached this position. */
  expect(position: number): void {
    this.#head = Math.max(this.#head, position)
  }

  /** Whether a gap or a silence has lasted long enough to ask MySQL. */
  isStale(now: number): boolean {
    if (this.fold.ended || this.#reading) return false
    return now - this.#heardAt > (this.#head > this.fold.position ? GAP_MS : SILENCE_MS)
  }

  /** Resolves once the fold has all that was committed before the call. Callers share reads. */
  catchUp(): Promise<void> {
    if (this.#reading) {
      const again = (): Promise<void> => {
        this.#readingNext = null
        return this.catchUp()
      }
      this.#readingNext ??= this.#reading.then(again, again)
      return this.#readingNext
    }
    this.#reading = this.#read().finally(() => {
      this.#reading = null
      this.#heardAt = performance.now()
    })
    return this.#reading
  }

  #change<T>(work: () => T): T {
    try {
      return orPark(work)
    } finally {
      this.reader.resume()
    }
  }

  readonly #onFolded = (segment: SegmentRow, effects: Effects): void => {
    this.latest = segment
    this.foldedAt = performance.now()
    this.#heardAt = this.foldedAt
    this.#early.delete(segment.position)
    this.reader.resume()
    for (const listener of this.#listeners) listener(effects)
    const next = this.#early.get(segment.position + 1)
    if (next !== undefined) this.accept(segment.position + 1, next)
  }

  async #read(): Promise<void> {
    this.#head = 0
    await foldStored(this.#shard, this.fold, { onFolded: this.#onFolded, age: 'live' }).finally(() =>
      this.reader.resume(),
    )
  }
}
