import type { Shards } from '../mysql/shards.js'
import type { Bus } from '../redis/bus.js'
import type { Inbox } from '../redis/inbox.js'
import type { Logger } from '../runtime/log.js'
import type { Metrics } from '../runtime/metrics.js'
import type { Tasks } from '../runtime/tasks.js'
import type { Closer } from './closer.js'
import type { CommitScheduler } from './live/commit-scheduler.js'
import type { RuleRunner } from './live/rule-runner.js'
import type { RuleBook } from './rule-book.js'
import type { Runaways } from './runaways.js'
import type { OutageWatch } from './store/outage-watch.js'
import type { SegmentWriter } from './store/segment-writer.js'
import type { Sightings } from './store/sightings.js'

/** What the battles of one shard share on a node. */
export interface ShardParts {
  readonly writer: SegmentWriter
  readonly outages: OutageWatch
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
  readonly sightings: Sightings
  readonly inbox: Inbox
  readonly bus: Bus
  readonly scheduler: CommitScheduler
  readonly runner: RuleRunner
  readonly runaways: Runaways
  readonly closer: Closer
  readonly tasks: Tasks
  readonly log: Logger
  readonly metrics: Metrics
}
