import type { Battles } from '../battle/battles.js'
import type { BattleParts } from '../battle/parts.js'
import type { Rankings } from '../features/rankings/rankings.js'
import type { StudioBooks } from '../ledger/grant-hook.js'
import type { PostingRequests } from '../ledger/posting-requests.js'
import type { Settings } from '../runtime/settings.js'
import type { StoreHealth } from '../store/health.js'
import type { JobQueue } from '../store/jobs/job-queue.js'
import type { RedisClient } from '../store/redis/connection.js'
import type { Mutex } from '../store/redis/mutex.js'

/** What routes are served from. */
export interface Services extends BattleParts, StudioBooks {
  readonly settings: Settings
  readonly battles: Battles
  readonly queue: JobQueue
  readonly redis: RedisClient
  readonly shardHealth: readonly StoreHealth[]
  readonly mutex: Mutex
  readonly postings: PostingRequests
  readonly rankings: Rankings
}
