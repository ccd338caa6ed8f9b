import { z } from 'zod'
import { isUnavailable } from '../store/mysql/errors.js'
import type { Shard } from '../store/mysql/shard.js'

export const unreachableSchema = z.array(z.object({ shard: z.int(), message: z.string() }))

/** The shards that one request could not reach. It waits for each of them only once. */
export class UnreachableShards {
  readonly list: z.infer<typeof unreachableSchema> = []

  has(shard: Shard): boolean {
    return this.list.some((outage) => outage.shard === shard.index)
  }

  /** Returns undefined if the shard is down. */
  async around<T>(shard: Shard, work: () => Promise<T>): Promise<T | undefined> {
    if (this.has(shard)) return undefined
    try {
      return await work()
    } catch (error) {
      if (!isUnavailable(error)) throw error
      if (!this.has(shard)) this.list.push({ shard: shard.index, message: error.message })
      return undefined
    }
  }
}
