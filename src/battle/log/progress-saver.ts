import type { Checkpoint } from '../../engine/checkpoints.js'
import { summarize } from '../../engine/summary.js'
import { jittered } from '../../runtime/jitter.js'
import type { Shard } from '../../store/mysql/shard.js'
import { addParticipants, invitedTo, type Participant } from '../finding/participant-rows.js'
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
  /** Those who are known to be stored as participants, and whether as kicked. */
  readonly #participants: Map<string, boolean>
  /** The last position that this node wrote, and the last whose progress it has saved. */
  #written = 0
  #saved = 0
  #nextTryAt = 0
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
    this.#participants = new Map(invitedTo(follower.fold.definition).map((id) => [id, false]))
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
      // The outcome names only those whom the rules rank or pay.
      this.#background(this.#saveParticipants(this.#newParticipants()))
    }
    // Closing writes the battle's row, and deletes its notices.
    if (closed) return
    if (this.#saved < this.#written) {
      if (now > this.#nextTryAt) this.#background(this.save())
    } else if (now - this.#notice.usedAt > PROGRESS_MS && !mayBeWriting) this.#notice.withdraw()
  }

  async save(): Promise<void> {
    const { fold, reader } = this.#follower
    this.#nextTryAt = performance.now() + jittered(PROGRESS_MS)
    const { progress, players } = await reader.read((view) => ({
      progress: progressOf(fold, summarize(fold, view)),
      players: this.#newParticipants(),
    }))
    await this.#saveParticipants(players)
    await saveProgress(this.#shard, progress)
    this.#saved = Math.max(this.#saved, progress.position)
  }

  #newParticipants(): Required<Participant>[] {
    return this.#follower.fold.state.seats
      .filter(({ player }) => this.#participants.get(player.id) !== player.kicked)
      .map(({ player: { id, kicked } }) => ({ id, kicked }))
  }

  async #saveParticipants(players: readonly Required<Participant>[]): Promise<void> {
    if (players.length === 0) return
    await this.#shard.use((db) => addParticipants(db, this.#follower.fold.definition.id, players))
    for (const { id, kicked } of players) this.#participants.set(id, kicked)
  }

  #saveCheckpoint(checkpoint: Checkpoint): void {
    this.#background(saveCheckpoint(this.#shard, this.#follower.fold.definition.id, checkpoint))
  }
}
