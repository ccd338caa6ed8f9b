import { sql } from 'kysely'
import type { Outage } from '../../engine/log-format.js'
import type { StoreHealth } from '../../store/health.js'
import { isOutOfSpace } from '../../store/mysql/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type Db, NOW_MS } from '../../store/mysql/tables.js'
import { probeRedis, type RedisClient } from '../../store/redis/connection.js'
import { beatUpdate } from '../../store/timeline/pulse-row.js'
import type { ErasureNews } from '../erasure/erasure-news.js'
import { checkSpace } from './space-check.js'

export const PULSE_MS = 1000
/** A longer gap between pulses is an outage, if a node saw a pulse fail or hang in it. */
const OUTAGE_MS = 1500
const HANG_MS = 400
/** Longer than a battle that is not paused can go without a segment. */
const KEEP_MS = 30 * 24 * 60 * 60 * 1000
const MAX_KNOWN = 1000

type Store = 'redis' | 'mysql'

/**
 * Learns when no battle of one shard could commit. Each node that reaches Redis and the shard writes the time there
 * every second, so a gap means that all of them failed, and one node's trouble leaves none.
 */
export class OutageWatch {
  readonly #shard: Shard
  readonly #redis: RedisClient
  readonly #health: Readonly<Record<Store, StoreHealth>>
  readonly #erasures: ErasureNews
  /** Latest end first. */
  #known: Outage[] = []
  /** Since the last good pulse: when the first try began, the store that failed or hung, and the one being asked. */
  #trying: { readonly since: number; failed?: Store; asking: Store } | null = null
  /** When this node's last good pulse began, or else when the node did. */
  #pulsedAt = performance.now()
  #loaded = false
  #refreshing: Promise<void> | null = null

  constructor(shard: Shard, redis: RedisClient, health: Record<Store, StoreHealth>, erasures: ErasureNews) {
    this.#erasures = erasures
    this.#health = health
    this.#shard = shard
    this.#redis = redis
  }

  /** Whether there may be an outage that `after` does not know. */
  get stale(): boolean {
    return !this.#loaded || performance.now() - this.#pulsedAt > OUTAGE_MS
  }

  /** While this node has been trying to reach a store for as long as an outage: the stamp of its last good pulse. */
  get stalledSince(): number | null {
    const now = performance.now()
    if (!this.#trying || now - this.#trying.since <= OUTAGE_MS) return null
    return Math.round(Date.now() - (now - this.#pulsedAt))
  }

  after(stamp: number): Outage[] {
    return (this.#known[0]?.[1] ?? 0) > stamp ? this.#known.filter(([, to]) => to > stamp) : []
  }

  async pulse(): Promise<void> {
    await this.#ask('redis', () => probeRedis(this.#redis))
    await this.refresh()
  }

  /** A pulse, for a caller whom Redis has just answered. */
  refresh(): Promise<void> {
    this.#refreshing ??= this.#ask('mysql', () => this.#write()).finally(() => {
      this.#refreshing = null
    })
    return this.#refreshing
  }

  async #write(): Promise<void> {
    const startedAt = performance.now()
    await this.#shard.use(async (db) => {
      const { timeline } = this.#shard
      const pulse = beatUpdate(db)
        .set({ pulse_at: NOW_MS })
        .where('pulse_at', '>=', sql<number>`${NOW_MS} - ${OUTAGE_MS}`)
        .where('outage_end', '=', this.#known[0]?.[1] ?? 0)
        .where('erasures', '=', this.#erasures.heard)
        .where('out_of_space', '=', 0)
      if (!this.#shard.full && (await timeline.beatWithin(db, pulse))) return
      // First, because on a shard that is behind, the time of the last pulse tells from when commits are lost.
      await timeline.secureOn(db, [])
      await this.#failIfFull(db)
      await this.#recordGap(db)
      this.#known = await readOutages(db)
      await this.#erasures.catchUp(db)
    })
    this.#pulsedAt = startedAt
    this.#loaded = true
    this.#trying = null
  }

  async #ask(store: Store, work: () => Promise<unknown>): Promise<void> {
    this.#trying ??= { since: performance.now(), asking: store }
    const trying = this.#trying
    trying.failed = this.#culprit
    trying.asking = store
    const startedAt = performance.now()
    await work().catch((error) => {
      trying.failed ??= store
      this.#health[store].note(startedAt, error)
      throw error
    })
    this.#health[store].note(startedAt, store === 'mysql' ? this.#shard.full : undefined)
  }

  /** The store that failed or hung since the last good pulse, if one did. */
  get #culprit(): Store | undefined {
    if (!this.#trying) return undefined
    const { since, failed, asking } = this.#trying
    return failed ?? (performance.now() - since > HANG_MS ? asking : undefined)
  }

  /** A full disk still takes the pulse, so it is made to fail, on every node, for as long as a log's write would. */
  async #failIfFull(db: Db): Promise<void> {
    const marked = await db.selectFrom('lasthit_0_pulse').select('out_of_space').executeTakeFirstOrThrow()
    if (!marked.out_of_space && !this.#shard.full) return
    await checkSpace(db).catch(async (error) => {
      if (isOutOfSpace(error)) await db.updateTable('lasthit_0_pulse').set({ out_of_space: 1 }).execute()
      throw error
    })
  }

  /** Only what this node saw fail counts, so time in which no node was running does not. */
  async #recordGap(db: Db): Promise<void> {
    const { pulse_at, now } = await db
      .selectFrom('lasthit_0_pulse')
      .select(['pulse_at', NOW_MS.as('now')])
      .executeTakeFirstOrThrow()
    const from = Math.max(pulse_at, Math.floor(now - (performance.now() - this.#pulsedAt)))
    const cause = this.#culprit
    if (cause && now - from > OUTAGE_MS) {
      await db
        .insertInto('lasthit_outages')
        .values({ ended_at: now, started_at: from, cause })
        .onDuplicateKeyUpdate({ started_at: sql`LEAST(started_at, VALUES(started_at))` })
        .execute()
      await db
        .deleteFrom('lasthit_outages')
        .where('ended_at', '<', now - KEEP_MS)
        .execute()
    }
    const latestEnd = sql<number>`(SELECT COALESCE(MAX(ended_at), 0) FROM lasthit_outages)`
    await db
      .updateTable('lasthit_0_pulse')
      .set({ pulse_at: now, outage_end: latestEnd, out_of_space: 0 })
      .execute()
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
