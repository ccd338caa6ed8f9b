import type { RuleBook } from '../engine/rule-book.js'
import type { Logger } from '../runtime/log.js'
import type { Metrics } from '../runtime/metrics.js'
import type { Tasks } from '../runtime/tasks.js'
import type { Shards } from '../store/mysql/shards.js'
import type { Bus } from '../store/redis/bus.js'
import type { Closer } from './closing/closer.js'
import type { SendScheduler } from './connections/send-scheduler.js'
import type { VisitRecorder } from './connections/visit-recorder.js'
import type { Holds } from './costs/holds.js'
import type { ErasureCheck } from './erasure/erasure-check.js'
import type { CommitScheduler } from './log/commit-scheduler.js'
import type { Inbox } from './log/inbox.js'
import type { OutageWatch } from './log/outage-watch.js'
import type { RuleRunner } from './log/rule-runner.js'
import type { SegmentWriter } from './log/segment-writer.js'
import type { NodeLoad } from './node-load.js'
import type { Runaways } from './runaways.js'

/** What the battles of one shard share on a node. */
export interface ShardParts {
  readonly writer: SegmentWriter
  readonly outages: OutageWatch
  readonly erasures: ErasureCheck
}

/** What all the battles on a node share. */
export interface BattleParts {
  /** Names this process in logs of battles. A restart gets a new name. */
  readonly node: string
  /** Counts up across all battles, so it never repeats when one is unloaded and loaded again. */
  readonly nextSerial: () => number
  readonly rules: RuleBook
  readonly shards: Shards
  readonly homeOf: (battleId: string) => ShardParts
  readonly visits: VisitRecorder
  readonly inbox: Inbox
  readonly bus: Bus
  readonly scheduler: CommitScheduler
  readonly sends: SendScheduler
  readonly load: NodeLoad
  readonly runner: RuleRunner
  readonly runaways: Runaways
  readonly closer: Closer
  readonly holds: Holds
  readonly tasks: Tasks
  readonly log: Logger
  readonly metrics: Metrics
}
