import type { Checkpoint } from '../../engine/checkpoints.js'
import { summarize } from '../../engine/summary.js'
import type { Shard } from '../../store/mysql/shard.js'
import { progressOf, saveProgress } from '../status-rows.js'
import type { LogFollower } from './log-follower.js'
import { saveCheckpoint } from './log-rows.js'
import type { WriteNotice } from './write-notice.js'

const PROGRESS_MS = 2000
/** The last checkpoint waits until players have their outcome and grants, but not until the battle is unloaded. */
const LAST_CHECKPOINT_MS = 2000

/** What the writer of a log leaves beside it for other nodes: checkpoints, and its progress for jobs and lists. */
export class ProgressSaver {
  readonly #shard: Shard
  readonly #follower: LogFollower
  readonly #notice: WriteNotice
  readonly #background: (work: Promise<void>) => void
  /** The last position that this node wrote, and the last whose progress it has saved. */
  #written = 0
  #saved = 0
  #triedAt = Number.NEGATIVE_INFINITY
  #lastCheckpointAt = Number.POSITIVE_INFINITY

  constructor(
    shard: Shard,
    follower: LogFollower,
    notice: WriteNotice,
    background: (work: Promise<void>) => void,
  ) {
    this.#shard = shard
    this.#follower = follower
    this.#notice = notice
    this.#background = background
  }

  /** This node has written a segment, or tried to, and has folded it. */
  onWritten(): void {
    const { fold } = this.#follower
    this.#written = fold.position
    if (fold.ended) this.#lastCheckpointAt = performance.now() + LAST_CHECKPOINT_MS
    const checkpoint = fold.checkpoints.take()
    if (checkpoint) this.#saveCheckpoint(checkpoint)
  }

  poll(now: number, closed: boolean, mayBeWriting: boolean): void {
    if (now >= this.#lastCheckpointAt) {
      this.#lastCheckpointAt = Number.POSITIVE_INFINITY
      this.#saveCheckpoint(this.#follower.fold.checkpoint())
    }
    // Closing writes the battle's row, and deletes its notices.
    if (closed) return
    if (this.#saved < this.#written) {
      if (now - this.#triedAt > PROGRESS_MS) this.#background(this.save())
    } else if (now - this.#notice.usedAt > PROGRESS_MS && !mayBeWriting) this.#notice.withdraw()
  }

  async save(): Promise<void> {
    const { fold, reader } = this.#follower
    this.#triedAt = performance.now()
    const progress = await reader.read((view) => progressOf(fold, summarize(fold, view)))
    await saveProgress(this.#shard, progress)
    this.#saved = Math.max(this.#saved, progress.position)
  }

  #saveCheckpoint(checkpoint: Checkpoint): void {
    this.#background(saveCheckpoint(this.#shard, this.#follower.fold.definition.id, checkpoint))
  }
}
