import { LasthitError } from '../protocol/errors.js'
import { MIN_TICK_MS } from '../protocol/limits.js'
import type { LoadReading } from '../runtime/load-meter.js'
import type { Logger } from '../runtime/log.js'
import type { Metrics } from '../runtime/metrics.js'

/** Five ticks a second, with room for some that come late. */
const THINNEST_TICK_MS = 180
const THIN_ABOVE = 0.85
const RESTORE_BELOW = 0.75
const THIN_STEP = 1.5
const RESTORE_STEP = 1.1

const FULL_BUSY_SHARE = 0.9
/** A node that gets less of a core than this is frozen or crowded out, which says nothing of how much it carries. */
const FULL_CPU_SHARE = 0.75
const FULL_LATE_MS = 15
/** Five seconds of them, which is longer than code takes to warm up and ticks take to thin. */
const FULL_READINGS = 20
/** About what a join costs. A crowd that is coming in is no lasting load. */
const ACKS_PER_JOIN = 10

/** What gives way when a node is short of CPU: first the rate of its ticks, and then new battles. */
export class NodeLoad {
  /** No battle ticks faster than this. */
  leastTickMs = MIN_TICK_MS
  full = false
  /** Answered since the last reading. */
  acks = 0
  joins = 0
  readonly #metrics: Metrics
  readonly #log: Logger
  /** Goes up with each reading of overload, and down with each other one. */
  #strain = 0

  constructor(metrics: Metrics, log: Logger) {
    this.#metrics = metrics
    this.#log = log
  }

  checkRoomForBattle(): void {
    if (!this.full) return
    this.#metrics.battlesRefused.inc()
    throw new LasthitError('node_full', 'This node is too busy for another battle. Try again.')
  }

  take({ busyShare, cpuShare, lateMs }: LoadReading): void {
    if (busyShare > THIN_ABOVE) this.leastTickMs = Math.min(THINNEST_TICK_MS, this.leastTickMs * THIN_STEP)
    if (busyShare < RESTORE_BELOW) this.leastTickMs = Math.max(MIN_TICK_MS, this.leastTickMs / RESTORE_STEP)
    this.#metrics.leastTick.set(this.leastTickMs / 1000)

    const isSaturated = busyShare > FULL_BUSY_SHARE && cpuShare > FULL_CPU_SHARE
    const isPlaying = this.acks > this.joins * ACKS_PER_JOIN
    const step = isSaturated && isPlaying && lateMs > FULL_LATE_MS ? 1 : -1
    this.#strain = Math.max(0, Math.min(FULL_READINGS, this.#strain + step))
    this.acks = 0
    this.joins = 0
    if (this.#strain === (this.full ? 0 : FULL_READINGS)) this.#setFull(!this.full)
  }

  #setFull(full: boolean): void {
    this.full = full
    this.#metrics.full.set(Number(full))
    if (full) this.#log.warn('this node is full, and turns new battles away')
    else this.#log.info('this node takes new battles again')
  }
}
