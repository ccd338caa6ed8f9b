import Redlock from 'redlock'
import type { Metrics } from '../runtime/metrics.js'
import type { RedisClient } from './connection.js'

/** A lock with an expiry. It can run out under a stalled holder, so a key in MySQL must stand behind it. */
export class Mutex {
  readonly #lock: Redlock['lock']
  readonly #metrics: Metrics

  constructor(client: RedisClient, metrics: Metrics) {
    const redlock = new Redlock([client], { retryCount: 0 })
    this.#lock = (key, ttlMs) => redlock.lock(key, ttlMs)
    this.#metrics = metrics
  }

  /** Runs `work` holding the lock. Returns undefined, without waiting, if it is taken or Redis is away. */
  async attempt<T extends object>(
    key: string,
    ttlMs: number,
    work: () => Promise<T>,
  ): Promise<T | undefined> {
    const lock = await this.#lock(key, ttlMs).catch(() => null)
    if (!lock) {
      this.#metrics.mutexWaits.inc()
      return undefined
    }
    try {
      return await work()
    } finally {
      // It frees only its own lock, and fails if that is gone.
      await lock.unlock().catch(() => this.#metrics.mutexExpiries.inc())
    }
  }
}
