import { sql } from 'kysely'
import type { Shard } from '../../mysql/shard.js'
import { type Db, NOW_MS } from '../../mysql/tables/index.js'
import type { RedisClient } from '../../redis/connection.js'
import { redisUnavailable } from '../../redis/connection.js'
import type { Outage } from '../fold/log-format.js'

export const PULSE_MS = 1000
/** A gap between pulses that is longer than this is an outage. */
const OUTAGE_MS = 3000
/** Longer than a battle that is not paused can go without a segment. */
const KEEP_MS = 30 * 24 * 60 * 60 * 1000
const MAX_KNOWN = 1000

/**
 * Learns when no battle of one shard could commit. Each node that reaches Redis and the shard writes the time there
 * every second, so a gap means that all of them failed, and one node's trouble leaves none.
 */
export class OutageWatch {
  readonly #shard: Shard
  readonly #redis: RedisClient
  /** Latest end first. */
  #known: Outage[] = []
  #cause: 'redis' | 'mysql' = 'mysql'
  /** When this node's last good pulse began, or else when the node did. */
  #pulsedAt = performance.now()
  #loaded = false
  #refreshing: Promise<void> | null = null

  constructor(shard: Shard, redis: RedisClient) {
    this.#shard = shard
    this.#redis = redis
  }

  /** Whether there may be an outage that `after` does not know. */
  get stale(): boolean {
    return !this.#loaded || performance.now() - this.#pulsedAt > OUTAGE_MS
  }

  after(stamp: number): Outage[] {
    return (this.#known[0]?.[1] ?? 0) > stamp ? this.#known.filter(([, to]) => to > stamp) : []
  }

  async pulse(): Promise<void> {
    await this.#redis.ping().catch((error) => {
      this.#cause = 'redis'
      throw redisUnavailable(error)
    })
    await this.refresh()
  }

  /** A pulse, for a caller whom Redis has just answered. */
  refresh(): Promise<void> {
    this.#refreshing ??= this.#write().finally(() => {
      this.#refreshing = null
    })
    return this.#refreshing
  }

  async #write(): Promise<void> {
    const startedAt = performance.now()
    await this.#shard.use(async (db) => {
      const { numUpdatedRows } = await db
        .updateTable('lasthit_pulse')
        .set({ pulse_at: NOW_MS })
        .where('pulse_at', '>=', sql<number>`${NOW_MS} - ${OUTAGE_MS}`)
        .where('outage_end', '=', this.#known[0]?.[1] ?? 0)
        .executeTakeFirstOrThrow()
      if (numUpdatedRows > 0) return
      await this.#recordGap(db)
      this.#known = await readOutages(db)
    })
    this.#pulsedAt = startedAt
    this.#loaded = true
    this.#cause = 'mysql'
  }

  /** Only what this node saw fail counts, so time in which no node was running does not. */
  async #recordGap(db: Db): Promise<void> {
    const { pulse_at, now } = await db
      .selectFrom('lasthit_pulse')
      .select(['pulse_at', NOW_MS.as('now')])
      .executeTakeFirstOrThrow()
    const from = Math.max(pulse_at, Math.floor(now - (performance.now() - this.#pulsedAt)))
    if (now - from > OUTAGE_MS) {
      await db
        .insertInto('lasthit_outages')
        .values({ ended_at: now, started_at: from, cause: this.#cause })
        .onDuplicateKeyUpdate({ started_at: sql`LEAST(started_at, VALUES(started_at))` })
        .execute()
      await db
        .deleteFrom('lasthit_outages')
        .where('ended_at', '<', now - KEEP_MS)
        .execute()
    }
    const latestEnd = sql<number>`(SELECT COALESCE(MAX(ended_at), 0) FROM lasthit_outages)`
    await db.updateTable('lasthit_pulse').set({ pulse_at: now, outage_end: latestEnd }).execute()
  }
}

async function readOutages(db: Db): Promise<Outage[]> {
  const rows = await db
    .selectFrom('lasthit_outages')
    .selectAll()
    .orderBy('ended_at', 'desc')
    .limit(MAX_KNOWN)
    .execute()
  return rows.map((row) => [row.started_at, row.ended_at, row.cause])
}
