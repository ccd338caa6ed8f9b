import { within } from '../../runtime/deadline.js'
import type { Shards } from '../mysql/shards.js'
import type { RedisClient } from '../redis/connection.js'
import { type Pulse, readPulse } from './pulse-row.js'

/** One that takes longer is passed over, so that no shard's trouble holds up another. */
const PATIENCE_MS = 2000
const KEEP_MS = 30 * 24 * 60 * 60 * 1000

const keyOf = (namespace: string): string => `lasthit:{${namespace}}:beat`

/** Those who remember how far each shard had counted: this process, the other shards and Redis. */
export class Witnesses {
  /** Commands that have no Redis do without. */
  redis: RedisClient | undefined
  readonly #highest: number[]
  readonly #openUnchecked: (() => Shards) | undefined
  #asking: Promise<unknown> | null = null

  /** Shards are asked on connections of their own, since an ordinary one would ask the witnesses first. */
  constructor(shardCount: number, openUnchecked?: () => Shards) {
    this.#highest = new Array(shardCount).fill(0)
    this.#openUnchecked = openUnchecked
  }

  /** By shard index. */
  get highest(): number[] {
    return [...this.#highest]
  }

  highestOf(index: number): number {
    return this.#highest[index] ?? 0
  }

  /** Takes a beat that this process has committed. One that it only read might yet be lost in a crash. */
  remember(index: number, namespace: string, beat: number): void {
    this.#raise(index, beat)
    // Whoever else uses Redis reports its outage.
    this.redis?.set(keyOf(namespace), beat, 'PX', KEEP_MS).catch(() => {})
  }

  learnFrom({ seen }: Pulse): void {
    for (const [index, beat] of (JSON.parse(seen) as number[]).entries()) this.#raise(index, beat)
  }

  /** Learns what Redis remembers of one shard, and what the shards remember of each other. It never rejects. */
  async ask(index: number, namespace: string): Promise<void> {
    this.#asking ??= this.#askShards().finally(() => {
      this.#asking = null
    })
    const recalled = this.redis?.get(keyOf(namespace)).then((beat) => this.#raise(index, Number(beat)))
    await Promise.allSettled([this.#asking, recalled])
  }

  async #askShards(): Promise<void> {
    if (this.#highest.length === 1 || !this.#openUnchecked) return
    const shards = this.#openUnchecked()
    const answers = shards.all.map(async (shard) => {
      const pulse = await within(PATIENCE_MS, shard.use(readPulse), () => new Error('no answer'))
      if (pulse) this.learnFrom(pulse)
    })
    await Promise.allSettled(answers)
    void shards.close()
  }

  #raise(index: number, beat: number): void {
    if (index < this.#highest.length && beat > this.highestOf(index)) this.#highest[index] = beat
  }
}
