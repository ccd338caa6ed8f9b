import { setImmediate as nextTurn } from 'node:timers/promises'
import type { RawBatch } from '../../engine/log-format.js'
import type { Shard } from '../../store/mysql/shard.js'
import { encodeNews } from '../news.js'
import type { BattleParts } from '../parts.js'
import { battleKeys } from '../redis-keys.js'
import type { LogFollower } from './log-follower.js'
import type { Outbox } from './outbox.js'
import type { SegmentAuthor } from './segment-author.js'
import type { StampClock } from './stamp-clock.js'

/** What the ways of writing one battle's log share. */
export interface Writing {
  readonly follower: LogFollower
  readonly outbox: Outbox
  readonly author: SegmentAuthor
  readonly clock: StampClock
}

/** Writes a log together with other nodes: each leaves its batch in Redis, and whoever has the turn writes them all. */
export class InboxTurns {
  readonly #parts: BattleParts
  readonly #writing: Writing
  readonly #shard: Shard
  #wasAlone = false

  constructor(parts: BattleParts, writing: Writing) {
    this.#parts = parts
    this.#writing = writing
    this.#shard = parts.shards.of(writing.follower.fold.definition.id)
  }

  /**
   * Each round publishes the last segment, pushes the next batch and reads the inbox, in one call to Redis. It
   * returns when another node has the turn or the inbox is empty, and says whether this node found itself alone.
   */
  async take(stopped: AbortSignal): Promise<boolean> {
    const { follower, outbox, author, clock } = this.#writing
    const { fold } = follower
    const { inbox, node: self } = this.#parts
    let logged: RawBatch[] = []
    let news = ''
    for (;;) {
      const wantsTurn = !fold.ended && !stopped.aborted
      // Not once stopped: the battle may be loaded again, and a later serial would hide a batch of that load.
      // Nor if it is still alone, as the next batch need not come through here.
      if (wantsTurn && outbox.canCut && !(news && this.#wasAlone)) outbox.cut()
      const offer = { position: fold.position, batch: outbox.outstanding, logged, news, wantsTurn }
      const keys = battleKeys(this.#shard, fold.definition.id)
      const askedAt = performance.now()
      const { head, redisTime, unheard, batches } = await inbox.exchange(keys, offer)
      clock.setTo(redisTime, askedAt)
      follower.expect(head)
      if (news) this.#wasAlone = unheard && [...logged, ...batches].every(({ node }) => node === self)
      if (batches.length === 0) return news !== '' && this.#wasAlone
      // The missing segment was published before this reply was sent, on another connection.
      if (head > fold.position) await nextTurn()
      if (head > fold.position) await follower.catchUp()
      const fresh = batches.filter(({ node, serial }) => !fold.hasFolded(node, serial))
      const writes = fresh.length > 0 && !fold.ended && !stopped.aborted
      if (writes)
        await author.write(fresh.map((batch) => ({ ...batch, stamp: clock.believable(batch.stamp) })))
      // After a lost race, the latest segment still tells the other nodes of their gap.
      news = writes && follower.latest ? encodeNews({ type: 'segment', ...follower.latest }) : ''
      logged = batches.filter(({ node, serial }) => fold.hasFolded(node, serial))
    }
  }
}
