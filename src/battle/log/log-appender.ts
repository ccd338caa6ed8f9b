import { PRESENCE_MS } from '../../engine/presence.js'
import type { BattleParts } from '../parts.js'
import { InboxTurns, type Writing } from './inbox-turns.js'
import type { LogFollower } from './log-follower.js'
import { Outbox } from './outbox.js'
import { SegmentAuthor } from './segment-author.js'
import { StallTimer } from './stall-timer.js'
import type { StampClock } from './stamp-clock.js'
import type { WriteNotice } from './write-notice.js'

const PUSH_AGAIN_MS = 60
const AFTER_FAILURE_MS = 200
/** How long a node that found itself alone in a battle writes without the inbox, before it looks again. */
const ALONE_MS = 2000
/** How often a node asks Redis the time, while only its own wall clock says that a timer is due. */
const DOUBT_MS = 1000

/** Gets a node's commands into one battle's log. It decides when to write, and whether through the inbox. */
export class LogAppender {
  readonly outbox: Outbox
  readonly #parts: BattleParts
  readonly #writing: Writing
  readonly #turns: InboxTurns
  readonly #stalls: StallTimer
  readonly #onError: (error: unknown) => void
  readonly #stopping = new AbortController()
  /** Null while it is writing. */
  #retryAt: number | null = 0
  #aloneUntil = 0
  #sharedUntil = 0

  constructor(
    parts: BattleParts,
    follower: LogFollower,
    notice: WriteNotice,
    clock: StampClock,
    onError: (error: unknown) => void,
  ) {
    this.#parts = parts
    this.#onError = onError
    this.#stalls = new StallTimer(clock)
    this.outbox = new Outbox(parts, follower.fold, clock, () => this.#start())
    const author = new SegmentAuthor(parts, follower, this.#stalls, notice)
    this.#writing = { follower, outbox: this.outbox, author, clock }
    this.#turns = new InboxTurns(parts, this.#writing)
    follower.onSegment(() => {
      this.outbox.dropLogged()
      this.#stalls.onSegment(this.outbox.waitingSince !== null)
      this.#start()
    })
  }

  /** Whether the latest segment is at a position that this node wrote. */
  get wroteLatest(): boolean {
    return this.#writing.author.written === this.#writing.follower.fold.position
  }

  /** Whether a segment of this node's may yet turn up in the log. */
  get mayBeWriting(): boolean {
    return this.#retryAt === null || this.#writing.author.written > this.#writing.follower.fold.position
  }

  poll(now: number, hasPlayers: boolean): void {
    const { follower, outbox, clock } = this.#writing
    if (follower.fold.ended || this.#retryAt === null) return
    if (outbox.waitingSince !== null) {
      if (now >= this.#retryAt) this.#start(true)
      return
    }
    const dueAt = follower.fold.dueStamp ?? Number.POSITIVE_INFINITY
    const quietMs = now - outbox.cutAt
    // The estimate may date from a moment when a clock was wrong, so the wall clock gets a say too.
    const isDue = clock.stampAt(now) >= dueAt || (Date.now() >= dueAt && quietMs > DOUBT_MS)
    if (isDue || (hasPlayers && quietMs > PRESENCE_MS)) outbox.add()
  }

  /** Another node has the battle loaded, and must hear of segments and get its turn. */
  expectOthers(): void {
    this.#aloneUntil = 0
    // Redis may count it among the listeners only a moment later.
    this.#sharedUntil = performance.now() + ALONE_MS
  }

  stop(): void {
    this.#stopping.abort()
  }

  #start(pushAgain = false): void {
    const { outbox } = this
    if (this.#retryAt === null || this.#stopping.signal.aborted) return
    if (!outbox.canCut && !(pushAgain && outbox.outstanding)) return
    this.#retryAt = null
    this.#stalls.onWaiting(outbox.waitingSince ?? performance.now())
    const run = this.#run().then(
      () => {
        this.#retryAt = performance.now() + PUSH_AGAIN_MS
        this.#start()
      },
      (error) => {
        this.#retryAt = performance.now() + AFTER_FAILURE_MS
        this.#stalls.onFailure()
        this.#onError(error)
      },
    )
    this.#parts.tasks.run('writing the log', run)
  }

  async #run(): Promise<void> {
    const { outbox, author, clock } = this.#writing
    const { signal } = this.#stopping
    // Alone in a battle, a node has nobody to take turns with or to tell. If it is wrong, the log's key says so.
    while (outbox.canCut && performance.now() < this.#aloneUntil && this.wroteLatest) {
      const { serial, commands, latestStamp } = outbox.cut()
      const stamp = Math.min(clock.stampAt(performance.now()), latestStamp)
      if (!(await author.write([{ node: this.#parts.node, serial, stamp, commands }]))) this.#aloneUntil = 0
      if (signal.aborted) return
    }
    if (!outbox.canCut && !outbox.outstanding) return
    this.#aloneUntil = 0
    const isAlone = await this.#turns.take(signal)
    if (isAlone && performance.now() > this.#sharedUntil) this.#aloneUntil = performance.now() + ALONE_MS
  }
}
