/** Redis's clock is not believed if it is further than this from both the node's and the shard's. */
const MAX_APART_MS = 2000

/**
 * This node's estimate of Redis's time. It goes on steadily when the node's wall clock jumps. One wrong clock must
 * neither end battles nor stop them, so two of the three outvote it.
 */
export class StampClock {
  readonly #shardNow: () => number
  #offsetMs = Date.now() - performance.now()
  #doubtsRedis = false

  constructor(shardNow: () => number) {
    this.#shardNow = shardNow
  }

  /** The stamp of a reading of `performance.now`. */
  stampAt(steadyMs: number): number {
    return Math.floor(steadyMs + this.#offsetMs)
  }

  /** `askedAt` is by `performance.now`. A reply that was held up is no sign of a slow clock. */
  setTo(redisTime: number, askedAt: number): void {
    const now = performance.now()
    const others = [Date.now(), this.#shardNow()]
    const [earlier, later] = [Math.min(...others), Math.max(...others)]
    const isAhead = redisTime > later + MAX_APART_MS
    const isBehind = redisTime + (now - askedAt) < earlier - MAX_APART_MS
    this.#doubtsRedis = isAhead || isBehind
    this.#offsetMs = (isAhead ? later : isBehind ? earlier : redisTime) - now
  }

  /** What to log for a stamp that Redis gave, perhaps at an earlier moment when its clock was wrong. */
  believable(stamp: number): number {
    const now = this.stampAt(performance.now())
    return this.#doubtsRedis || stamp > now + MAX_APART_MS ? now : stamp
  }
}
