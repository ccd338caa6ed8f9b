import type { Counter } from 'prom-client'
import Redlock from 'redlock'
import type { Metrics } from '../runtime/metrics.js'
import type { Tasks } from '../runtime/tasks.js'
import { type RedisClient, redisUnavailable } from './connection.js'

/** A lock with an expiry. It can run out under a stalled holder, so a key in MySQL must stand behind it. */
export class Mutex {
  readonly #client: RedisClient
  readonly #metrics: Metrics
  readonly #tasks: Tasks

  constructor(client: RedisClient, metrics: Metrics, tasks: Tasks) {
    this.#client = client
    this.#metrics = metrics
    this.#tasks = tasks
  }

  /** Runs `work` holding the lock. Returns undefined, without waiting, if it is taken or Redis is away. */
  async attempt<T extends object>(
    key: string,
    ttlMs: number,
    work: () => Promise<T>,
  ): Promise<T | undefined> {
    // Redlock throws one error for every failure. Only an event tells an outage, so each attempt has its own.
    const redlock = new Redlock([this.#client], { retryCount: 0 })
    let outage: Error | undefined
    redlock.on('clientError', (error) => {
      outage ??= error
    })
    const reportOrCount = (counter: Counter): void => {
      if (outage) this.#tasks.report('a mutex', redisUnavailable(outage))
      else counter.inc()
    }
    const lock = await redlock.lock(key, ttlMs).catch(() => reportOrCount(this.#metrics.mutexWaits))
    if (!lock) return undefined
    try {
      return await work()
    } finally {
      // It frees only its own lock, and fails if that is gone.
      await lock.unlock().catch(() => reportOrCount(this.#metrics.mutexExpiries))
    }
  }
}
