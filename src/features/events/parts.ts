import type { Battles } from '../../battle/battles.js'
import type { BattleParts } from '../../battle/parts.js'
import type { Delivery } from '../../ledger/delivery.js'
import type { JobQueue } from '../../store/jobs/job-queue.js'
import type { Revisions } from '../catalog/revisions.js'
import type { PairGuilds } from './league/pairing.js'

/** What a node runs events with. */
export interface EventParts extends BattleParts {
  readonly battles: Battles
  readonly queue: JobQueue
  readonly delivery: Delivery
  readonly revisions: Revisions
  readonly pairGuilds?: PairGuilds
  /** Whether rounds and closes queue a webhook. */
  readonly announces: boolean
}
