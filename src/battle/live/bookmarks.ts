import type { Shard } from '../../mysql/shard.js'
import type { Fold } from '../fold/fold.js'
import { progressOf, saveProgress } from '../store/battle-rows.js'
import { saveCheckpoint } from '../store/log-rows.js'
import { summarize } from '../summary.js'
import type { FoldReader } from './fold-reader.js'
import type { LogFollower } from './log-follower.js'

const PROGRESS_MS = 2000
/** The last checkpoint waits until players have their outcome and grants, but not until the battle is unloaded. */
const LAST_CHECKPOINT_MS = 2000

/** What the writer of a log leaves beside it for other nodes: checkpoints, and its progress for sweepers and lists. */
export class Bookmarks {
  readonly #shard: Shard
  readonly #fold: Fold
  readonly #reader: FoldReader
  readonly #background: (work: Promise<void>) => void
  #unsaved = false
  #savedAt = 0
  #lastCheckpointAt = Number.POSITIVE_INFINITY

  constructor(shard: Shard, { fold, reader }: LogFollower, background: (work: Promise<void>) => void) {
    this.#shard = shard
    this.#fold = fold
    this.#reader = reader
    this.#background = background
  }

  /** This node has written a segment, or tried to, and has folded it. */
  onWritten(): void {
    this.#unsaved = true
    if (this.#fold.ended) this.#lastCheckpointAt = performance.now() + LAST_CHECKPOINT_MS
    const checkpoint = this.#fold.checkpoints.take()
    if (checkpoint) this.#background(saveCheckpoint(this.#shard, this.#fold.definition.id, checkpoint))
  }

  poll(now: number, closed: boolean): void {
    if (this.#unsaved && !closed && now - this.#savedAt > PROGRESS_MS) this.#background(this.saveProgress())
    if (now < this.#lastCheckpointAt) return
    this.#lastCheckpointAt = Number.POSITIVE_INFINITY
    this.#background(saveCheckpoint(this.#shard, this.#fold.definition.id, this.#fold.checkpoint()))
  }

  async saveProgress(): Promise<void> {
    this.#unsaved = false
    this.#savedAt = performance.now()
    const progress = await this.#reader.read((view) => progressOf(this.#fold, summarize(this.#fold, view)))
    await saveProgress(this.#shard, progress)
  }
}
