import { setImmediate as nextTurn } from 'node:timers/promises'
import type { InboxBatch } from '../../redis/inbox.js'
import { type BattleKeys, battleKeys } from '../../redis/keys.js'
import { type Command, encodeSegment } from '../fold/log-format.js'
import { PRESENCE_MS } from '../fold/machine.js'
import { encodeNews } from '../news.js'
import type { BattleParts } from '../parts.js'
import type { SegmentWriter } from '../store/segment-writer.js'
import type { Bookmarks } from './bookmarks.js'
import { Outbox, type OwnBatch } from './outbox.js'
import type { Replica } from './replica.js'

const PUSH_AGAIN_MS = 60
const AFTER_FAILURE_MS = 200
/** How long a node that found itself alone in a battle writes without the inbox, before it looks again. */
const ALONE_MS = 250
/** How often a node asks Redis the time, while only its own wall clock says that a timer is due. */
const DOUBT_MS = 1000
const MAX_SEGMENT_CHARS = 512 * 1024
/** A stamp further ahead of the writer's clock than this is not believed. */
const MAX_AHEAD_MS = 2000

/** Gets a node's commands into one battle's log, and writes the log for all nodes when it has the turn. */
export class Pump {
  readonly outbox = new Outbox()
  readonly #parts: BattleParts
  readonly #writer: SegmentWriter
  readonly #keys: BattleKeys
  readonly #replica: Replica
  readonly #bookmarks: Bookmarks
  readonly #onError: (error: unknown) => void
  #pace: 'idle' | 'asked' | 'cleared' = 'idle'
  #running = false
  #stopped = false
  #retryAt = 0
  /** The last position that this node wrote. */
  #written = 0
  #wasAlone = false
  #aloneUntil = 0
  #cutAt = performance.now()
  /** Redis's time less `performance.now`, which goes on steadily when this node's wall clock jumps. */
  #clockOffsetMs = Date.now() - performance.now()

  constructor(parts: BattleParts, replica: Replica, bookmarks: Bookmarks, onError: (error: unknown) => void) {
    const { definition } = replica.fold
    this.#parts = parts
    this.#writer = parts.writerOf(parts.shards.of(definition.id))
    this.#keys = battleKeys(definition)
    this.#replica = replica
    this.#bookmarks = bookmarks
    this.#onError = onError
  }

  submit(command?: Command): void {
    this.outbox.add(command)
    this.#askPacer()
  }

  /** Call after each segment, whoever wrote it. */
  onFolded(): void {
    const { outstanding } = this.outbox
    if (!outstanding || !this.#replica.fold.hasFolded(this.#parts.node, outstanding.serial)) return
    this.outbox.outstanding = null
    if (outstanding.list.length > 0)
      this.#parts.metrics.ackSeconds.observe((performance.now() - outstanding.since) / 1000)
    this.#start()
  }

  poll(now: number, hasPlayers: boolean): void {
    const { dueStamp, ended } = this.#replica.fold
    if (ended) return
    if (this.outbox.waitingSince !== null) {
      if (now >= this.#retryAt) this.#start(true)
      return
    }
    const dueAt = dueStamp ?? Number.POSITIVE_INFINITY
    const quietMs = now - this.#cutAt
    // The offset may date from a moment when a clock was wrong, so the wall clock gets a say too.
    const timerIsDue = now + this.#clockOffsetMs >= dueAt || (Date.now() >= dueAt && quietMs > DOUBT_MS)
    if (timerIsDue || (hasPlayers && quietMs > PRESENCE_MS)) this.submit()
  }

  stop(): void {
    this.#stopped = true
  }

  #askPacer(): void {
    if (this.#pace !== 'idle' || !this.outbox.wanted) return
    this.#pace = 'asked'
    this.#parts.pacer.request(this.#onBeat)
  }

  readonly #onBeat = (): void => {
    this.#pace = 'cleared'
    this.#start()
  }

  get #canCut(): boolean {
    return this.#pace === 'cleared' && this.outbox.wanted && !this.outbox.outstanding
  }

  #start(pushAgain = false): void {
    if (this.#running || this.#stopped) return
    if (!this.#canCut && !(pushAgain && this.outbox.outstanding)) return
    this.#running = true
    const finish = (pauseMs: number): void => {
      this.#running = false
      this.#retryAt = performance.now() + pauseMs
    }
    const run = this.#run().then(
      () => {
        finish(PUSH_AGAIN_MS)
        this.#start()
      },
      (error) => {
        finish(AFTER_FAILURE_MS)
        this.#onError(error)
      },
    )
    this.#parts.tasks.run('writing the log', run)
  }

  async #run(): Promise<void> {
    const { fold } = this.#replica
    // Alone in a battle, a node has nobody to take turns with or to tell. If it is wrong, the log's key says so.
    while (this.#canCut && performance.now() < this.#aloneUntil && fold.position === this.#written) {
      const { serial, commands } = this.#cut()
      const stamp = Math.floor(performance.now() + this.#clockOffsetMs)
      if (!(await this.#write([{ node: this.#parts.node, serial, stamp, commands }]))) this.#aloneUntil = 0
      if (this.#stopped) return
    }
    if (this.#canCut || this.outbox.outstanding) await this.#takeTurns()
  }

  /** Each round publishes the last segment, pushes the next batch and reads the inbox, in one call to Redis. */
  async #takeTurns(): Promise<void> {
    const { fold } = this.#replica
    const { inbox, node: self } = this.#parts
    let logged: InboxBatch[] = []
    let news = ''
    this.#aloneUntil = 0
    for (;;) {
      // If it is still alone, the next batch need not come through here.
      if (this.#canCut && !(news && this.#wasAlone)) this.#cut()
      const wantsTurn = !fold.ended && !this.#stopped
      const offer = { position: fold.position, batch: this.outbox.outstanding, logged, news, wantsTurn }
      const { head, redisTime, unheard, batches } = await inbox.exchange(this.#keys, offer)
      this.#clockOffsetMs = believable(redisTime) - performance.now()
      this.#replica.expect(head)
      if (news) this.#wasAlone = unheard && [...logged, ...batches].every(({ node }) => node === self)
      if (batches.length === 0) {
        if (news && this.#wasAlone) this.#aloneUntil = performance.now() + ALONE_MS
        return
      }
      // The missing segment was published before this reply was sent, on another connection.
      if (head > fold.position) await nextTurn()
      if (head > fold.position) await this.#replica.catchUp()
      const fresh = batches.filter(({ node, serial }) => !fold.hasFolded(node, serial))
      const writes = fresh.length > 0 && !fold.ended
      if (writes) await this.#write(fresh)
      // After a lost race, the latest segment still tells the other nodes of their gap.
      const { latest } = this.#replica
      news = writes && latest ? encodeNews({ type: 'segment', ...latest }) : ''
      logged = batches.filter(({ node, serial }) => fold.hasFolded(node, serial))
    }
  }

  #cut(): OwnBatch {
    const batch = this.outbox.cut(this.#parts.nextSerial())
    this.#parts.pacer.count(batch.list.length)
    this.#cutAt = performance.now()
    this.#pace = 'idle'
    this.#askPacer()
    return batch
  }

  /** Tries to make these batches the next segment, and folds whatever is there. True if it surely was these. */
  async #write(fresh: readonly InboxBatch[]): Promise<boolean> {
    const { fold } = this.#replica
    const { id } = fold.definition
    const batches: InboxBatch[] = []
    let chars = 0
    for (const batch of fresh) {
      chars += batch.commands.length
      if (chars > MAX_SEGMENT_CHARS && batches.length > 0) break
      batches.push({ ...batch, stamp: believable(batch.stamp) })
    }
    const position = fold.position + 1
    const body = encodeSegment(batches, fold.atCheckpoint ? fold.hash() : undefined)
    const committed = await this.#writer.append(id, position, body)
    if (committed) this.#replica.accept(position, body)
    else await this.#replica.catchUp()
    this.#written = position
    this.#bookmarks.onWritten()
    return committed
  }
}

/** One jump of Redis's clock must not end every battle. */
function believable(stamp: number): number {
  const now = Date.now()
  return stamp > now + MAX_AHEAD_MS ? now : stamp
}
