import type { Battles } from '../battle/battles.js'
import type { ErasureNews } from '../battle/erasure/erasure-news.js'
import type { EventBoards } from '../features/events/boards/event-boards.js'
import type { EventDirectory } from '../features/events/directory.js'
import type { EventParts } from '../features/events/parts.js'
import type { StudioBooks } from '../ledger/grant-hook.js'
import type { PostingRequests } from '../ledger/posting-requests.js'
import type { Settings } from '../runtime/settings.js'
import type { StoreHealth } from '../store/health.js'
import type { JobQueue } from '../store/jobs/job-queue.js'
import type { RedisClient } from '../store/redis/connection.js'
import type { Mutex } from '../store/redis/mutex.js'

/** What routes are served from. */
export interface Services extends EventParts, StudioBooks {
  readonly settings: Settings
  readonly battles: Battles
  readonly queue: JobQueue
  readonly erasureNews: readonly ErasureNews[]
  readonly redis: RedisClient
  readonly shardHealth: readonly StoreHealth[]
  readonly mutex: Mutex
  readonly postings: PostingRequests
  readonly rankings: EventBoards
  readonly events: EventDirectory
}
