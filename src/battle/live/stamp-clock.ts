/** A stamp further ahead of the writer's clock than this is not believed. */
const MAX_AHEAD_MS = 2000

/** One jump of Redis's clock must not end every battle. */
export function believable(stamp: number): number {
  const now = Date.now()
  return stamp > now + MAX_AHEAD_MS ? now : stamp
}

/** This node's estimate of Redis's time. It goes on steadily when the node's wall clock jumps. */
export class StampClock {
  #offsetMs = Date.now() - performance.now()

  /** The stamp of a reading of `performance.now`. */
  stampAt(steadyMs: number): number {
    return Math.floor(steadyMs + this.#offsetMs)
  }

  setTo(redisTime: number): void {
    this.#offsetMs = believable(redisTime) - performance.now()
  }
}
