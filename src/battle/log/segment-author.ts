import type { RawBatch } from '../../engine/log-format.js'
import { parkedUnlessDeclined } from '../../engine/parking.js'
import type { BattleParts, ShardParts } from '../parts.js'
import type { LogFollower } from './log-follower.js'
import type { StallTimer } from './stall-timer.js'
import type { WriteNotice } from './write-notice.js'

const MAX_SEGMENT_CHARS = 512 * 1024

/** Makes batches the log's next segment: folds them first, stores them with their answers, and only then shows them. */
export class SegmentAuthor {
  /** The last position that this node tried to write. */
  written = 0
  readonly #parts: BattleParts
  readonly #home: ShardParts
  readonly #follower: LogFollower
  readonly #stalls: StallTimer
  readonly #notice: WriteNotice
  /** A command that had to be stopped, until a segment of this node's is stored. */
  #runaway: string | undefined

  constructor(parts: BattleParts, follower: LogFollower, stalls: StallTimer, notice: WriteNotice) {
    this.#parts = parts
    this.#home = parts.homeOf(follower.fold.definition.id)
    this.#follower = follower
    this.#stalls = stalls
    this.#notice = notice
  }

  /** Afterwards the fold has whatever is stored at that position. True if it surely was these batches. */
  async write(batches: readonly RawBatch[]): Promise<boolean> {
    const follower = this.#follower
    const { fold } = follower
    const { closer, node } = this.#parts
    const { outages, writer } = this.#home
    if (outages.stale) await outages.refresh()
    await this.#notice.give()
    const draft = await this.#draft(batches)
    if (!draft) return false
    // Before the write, as one that throws may still be stored.
    this.written = draft.position
    try {
      const committed = await writer.append(fold.definition.id, draft.position, draft.body, follower.foldedAt)
      if (committed) {
        this.#runaway = undefined
        follower.accept(draft.position, draft.body)
      } else {
        // The other writer may think itself alone, and would then leave this one no turn.
        closer.announce(fold.definition, { type: 'listening', node })
        await follower.catchUp()
      }
      return committed
    } finally {
      follower.discardDraft()
    }
  }

  /** Null if the battle has ended meanwhile. */
  #draft(offered: readonly RawBatch[]): Promise<{ position: number; body: string } | null> {
    const { fold } = this.#follower
    const { runner, runaways } = this.#parts
    return new Promise((resolve, reject) =>
      runner.draft({
        prepare: () => {
          if (fold.ended) {
            resolve(null)
            return null
          }
          const { stamp } = fold.state
          return fold.drafting({
            batches: fitIntoSegment(offered),
            outages: [...this.#home.outages.after(stamp), ...this.#stalls.stallsAfter(stamp)],
            runaway: this.#runaway,
            mayRefuseRunaway: (command) => {
              this.#runaway = command
              return runaways.tolerate(fold.definition.id)
            },
          })
        },
        onDone(result) {
          if (result.status === 'fulfilled') resolve({ position: fold.position + 1, body: result.value })
          else reject(parkedUnlessDeclined(result.reason))
        },
      }),
    )
  }
}

/** In the order of their stamps, so that a batch which was in time comes before one that ends the battle. */
function fitIntoSegment(offered: readonly RawBatch[]): RawBatch[] {
  const batches: RawBatch[] = []
  let chars = 0
  for (const batch of offered.toSorted((a, b) => a.stamp - b.stamp)) {
    chars += batch.commands.length
    if (chars > MAX_SEGMENT_CHARS && batches.length > 0) break
    batches.push(batch)
  }
  return batches
}
