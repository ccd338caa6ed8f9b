import pLimit, { type LimitFunction } from 'p-limit'
import { LasthitError } from '../../../protocol/errors.js'
import type { Shard } from '../../../store/mysql/shard.js'

/** Of a shard's 16 connections, ordinary transactions take up to 8. With these, the log still has some. */
const PER_SHARD = 4
/** Fewer, so that work for a shard that hangs can't fill the lanes of a healthy one. */
const PER_PAIR = 3
const MAX_WAITING = 2000
const MAX_WAIT_MS = 10_000

/** Bounds the connections that guild changes hold, which can wait on a lock or on another shard. */
export class Lanes {
  readonly #limits = new Map<string, LimitFunction>()

  async run<T>(one: Shard, other: Shard, work: () => Promise<T>): Promise<T> {
    const busy = (): never => {
      throw new LasthitError('unavailable', `Too many guild changes wait for ${one.name} or ${other.name}.`)
    }
    const deadlineMs = performance.now() + MAX_WAIT_MS
    const start = (): Promise<T> => (performance.now() > deadlineMs ? busy() : work())
    // Always taken in this order, so that two changes never wait for each other's lane.
    const low = Math.min(one.index, other.index)
    const high = Math.max(one.index, other.index)
    const pair = this.#limit(`${low}+${high}`, PER_PAIR)
    if (pair.pendingCount >= MAX_WAITING) busy()
    const lane = (index: number): LimitFunction => this.#limit(`${index}`, PER_SHARD)
    return pair(() => lane(low)(() => (low === high ? start() : lane(high)(start))))
  }

  #limit(key: string, size: number): LimitFunction {
    const limit = this.#limits.get(key) ?? pLimit(size)
    this.#limits.set(key, limit)
    return limit
  }
}
