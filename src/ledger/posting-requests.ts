import { LasthitError } from '../protocol/errors.js'
import type { Shards } from '../store/mysql/shards.js'
import type { ReplyCache } from '../store/redis/reply-cache.js'
import type { Entry } from './entries.js'
import type { Posting, StudioBooks } from './grant-hook.js'
import { PlayerQueues } from './player-queues.js'
import { hashOf, postOnce, type Receipt, type RequestRecord } from './request-record.js'
import { type Reversal, reverse } from './reversal.js'

export interface PostingParts extends StudioBooks {
  readonly shards: Shards
  readonly replies: ReplyCache
}

/** Makes the changes to players' books that the API asks for. */
export class PostingRequests {
  readonly #parts: PostingParts
  readonly #queues = new PlayerQueues()

  constructor(parts: PostingParts) {
    this.#parts = parts
  }

  /** The posting's source ID is its idempotency key. Every call with that key gets the first receipt or refusal. */
  async post(posting: Posting): Promise<Receipt> {
    const { shards, replies } = this.#parts
    const { player, source } = posting
    const shard = shards.of(player)
    const namespace = await shard.timeline.knownNamespace()
    const record = await replies.once<RequestRecord>([namespace, player, source.id], () =>
      this.#queues.run(player, () => postOnce(shard, posting, this.#parts)),
    )
    if (record.request_hash !== hashOf(posting)) {
      throw new LasthitError(
        'key_conflict',
        `The key ${source.id} was used for another request to ${player}.`,
      )
    }
    const reply = JSON.parse(record.reply)
    if (record.refused) throw new LasthitError(reply.code, reply.message)
    return reply
  }

  reverse(reversal: Reversal): Promise<{ created: boolean; entry: Entry }> {
    const { shards } = this.#parts
    return this.#queues.run(reversal.player, () => reverse(shards.of(reversal.player), reversal, this.#parts))
  }
}
