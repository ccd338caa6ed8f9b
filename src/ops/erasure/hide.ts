import type { Battles } from '../../battle/battles.js'
import type { ErasureNews } from '../../battle/erasure/erasure-news.js'
import type { Feed } from '../../features/spectating/feed.js'
import type { Shards } from '../../store/mysql/shards.js'

interface NodeParts {
  readonly shards: Shards
  readonly battles: Battles
  readonly erasureNews: readonly ErasureNews[]
}

/** Keeps erased players out of all that a node holds in memory. */
export function hideErasedPlayers({ shards, battles, erasureNews }: NodeParts, feed: Feed): void {
  for (const news of erasureNews) {
    news.listen((seats) => {
      for (const seat of seats) battles.hide(seat)
      feed.forget(seats)
    })
  }
  // The lobby may have read names from a restored shard before it was closed.
  for (const { timeline } of shards.all) timeline.onReset(() => feed.forget([]))
}
