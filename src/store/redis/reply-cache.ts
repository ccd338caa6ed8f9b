import { setTimeout as sleep } from 'node:timers/promises'
import { Cluster } from 'ioredis'
import type { RedisClient } from './connection.js'
import type { Mutex } from './mutex.js'

const LOCK_MS = 5000
const MAX_POLL_MS = 100

/** Spares MySQL the duplicates of a request. It may fail or forget, so the work must itself be safe to repeat. */
export class ReplyCache {
  readonly #redis: RedisClient
  readonly #mutex: Mutex
  readonly #keepMs: number

  constructor(redis: RedisClient, mutex: Mutex, keepMs: number) {
    this.#redis = redis
    this.#mutex = mutex
    this.#keepMs = keepMs
  }

  /** Returns the reply that is kept under `name`, or waits for whoever is making it, or runs `work` and keeps that. */
  async once<Reply extends object>(name: readonly string[], work: () => Promise<Reply>): Promise<Reply> {
    const prefix = `lasthit:{${name.map(encodeURIComponent).join(':')}}`
    const [replyKey, lockKey] = [`${prefix}:reply`, `${prefix}:replying`]
    const workAndKeep = async (): Promise<Reply> => {
      const reply = await work()
      await this.#redis.set(replyKey, JSON.stringify(reply), 'PX', this.#keepMs).catch(() => {})
      return reply
    }
    const deadline = performance.now() + LOCK_MS
    for (let pollMs = 5, tried = false; ; pollMs = Math.min(2 * pollMs, MAX_POLL_MS)) {
      const found = await this.#redis.mget(replyKey, lockKey).catch(() => undefined)
      if (!found) return work()
      const [kept, locked] = found
      if (kept) return JSON.parse(kept)
      // A lock that nobody holds and that could not be taken means a Redis that refuses writes.
      if (locked ? performance.now() > deadline : tried) return workAndKeep()
      tried = !locked
      const reply = locked ? await sleep(pollMs) : await this.#mutex.attempt(lockKey, LOCK_MS, workAndKeep)
      if (reply) return reply
    }
  }
}

/** The replies whose names begin with `first`, each with the rest of its name. */
export async function* keptReplies<Reply>(
  redis: RedisClient,
  first: string,
): AsyncGenerator<[string[], Reply]> {
  for (const server of redis instanceof Cluster ? redis.nodes('master') : [redis]) {
    for await (const keys of server.scanStream({ match: `lasthit:{${first}:*}:reply`, count: 1000 })) {
      for (const key of keys as string[]) {
        const kept = await redis.get(key)
        const name = key.slice(key.indexOf('{') + 1, key.indexOf('}')).split(':')
        if (kept) yield [name.slice(1).map(decodeURIComponent), JSON.parse(kept)]
      }
    }
  }
}
