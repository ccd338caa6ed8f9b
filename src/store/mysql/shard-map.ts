import { hash } from 'node:crypto'
import { LasthitError } from '../../protocol/errors.js'

export const BUCKETS = 4096

/** Owns the jobs of the whole fleet. No ID is empty, and its place is the first shard however many are added. */
export const FLEET = ''

/** Puts a player's, guild's or battle's ID in a bucket, a whole number below 4096. It must never change. */
export type ShardOf = (id: string) => number

export function hashToBucket(id: string): number {
  return Number.parseInt(hash('sha256', id).slice(0, 4), 16) % BUCKETS
}

/**
 * Which shard owns each bucket. Shard n takes an equal share from each of the shards before it, so adding a
 * shard moves no bucket between the old ones.
 */
export function assignBuckets(shardCount: number): Uint16Array {
  const owners = new Uint16Array(BUCKETS)
  for (let added = 1; added < shardCount; added++) {
    const seen = new Array<number>(added).fill(0)
    for (const [bucket, owner] of owners.entries()) {
      seen[owner] = (seen[owner] ?? 0) + 1
      if (seen[owner] % (added + 1) === 0) owners[bucket] = added
    }
  }
  return owners
}

export class ShardMap {
  readonly count: number
  readonly #shardOf: ShardOf
  readonly #owners: Uint16Array

  constructor(count: number, shardOf: ShardOf = hashToBucket) {
    this.count = count
    this.#shardOf = shardOf
    this.#owners = assignBuckets(count)
  }

  indexOf(id: string): number {
    if (id === FLEET) return 0
    const bucket = this.#shardOf(id)
    const owner = this.#owners[bucket]
    if (owner !== undefined) return owner
    throw new LasthitError('bad_id', `shardOf gave ${bucket} for ${id}, not a whole number below ${BUCKETS}`)
  }

  /** What `shardOf` makes of some sample IDs. The shards record it, to notice a node that has another one. */
  get fingerprint(): string {
    const samples = ['1', '2', '3', '77', '4097', '123456789', 'a', 'player-1', 'eu:42', 'b1', '勇者']
    const buckets = samples.map((id) => {
      try {
        return this.#shardOf(id)
      } catch {
        // A studio's function may know only its own kind of ID.
        return null
      }
    })
    return hash('sha256', JSON.stringify(buckets)).slice(0, 16)
  }
}
