import type { RuleBook } from '../../engine/rule-book.js'
import type { Delivery } from '../../ledger/delivery.js'
import type { OnGrant } from '../../ledger/grant-hook.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { RedisClient } from '../../store/redis/connection.js'
import type { Pulse } from '../../store/timeline/pulse-row.js'

export interface Recovery {
  /** They are open to this command, also those that are closed to nodes. */
  readonly shards: Shards
  /** Each shard's pulse as it was found. */
  readonly pulses: ReadonlyMap<Shard, Pulse>
  /** Those known to have lost commits. Where two shards disagree, the other one is right. */
  readonly behind: ReadonlySet<Shard>
  readonly rules: RuleBook
  readonly delivery: Delivery
  readonly onGrant: OnGrant | undefined
  /** Undefined if it does not answer. */
  readonly redis: RedisClient | undefined
  readonly sendsWebhooks: boolean
  readonly keepCopiesMs: number
}

export interface Finding {
  /** A sentence for the operator, or for support. */
  readonly what: string
  /** Set if something can't be brought back. It is recorded before the repair, which may remove the evidence. */
  readonly loss?: { readonly kind: string; readonly player?: string; readonly battle?: string }
  /** A shard that this shows to be behind. It is closed to nodes before the repair. */
  readonly behind?: Shard
  repair?(): Promise<void>
}

/**
 * Finds what one part of the product has lost, and writes nothing itself. Nodes may be at work on the open shards,
 * and an earlier run may have been killed at any point of a repair.
 */
export type RepairStep = (recovery: Recovery) => AsyncIterable<Finding>
