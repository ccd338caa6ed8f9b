import { describe, expect, test } from 'vitest'
import { createServer, hashToBucket, migrate } from '../../src/index.js'
import { assignBuckets, BUCKETS, ShardMap } from '../../src/store/mysql/shard-map.js'
import { startFleet } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'

describe('the shard function', () => {
  test('puts IDs where it always has, since stored data depends on it', () => {
    // The first two bytes of each ID's SHA-256, modulo 4096.
    expect(['a', 'abc', ''].map(hashToBucket)).toEqual([0xa97, 0xa78, 0x3b0])
    expect([...assignBuckets(3).slice(0, 12)]).toEqual([0, 1, 0, 1, 2, 2, 0, 1, 0, 1, 2, 2])
  })

  test('shares buckets evenly, and a new shard takes from the others without moving any between them', () => {
    for (let count = 2; count <= 16; count++) {
      const [before, after] = [assignBuckets(count - 1), assignBuckets(count)]
      expect(after.every((owner, bucket) => owner === before[bucket] || owner === count - 1)).toBe(true)
      for (let shard = 0; shard < count; shard++) {
        expect(after.filter((owner) => owner === shard).length / (BUCKETS / count)).toBeCloseTo(1, 1)
      }
    }
  })

  test('refuses what is not a bucket', () => {
    for (const bucket of [-1, 0.5, BUCKETS, Number.NaN])
      expect(() => new ShardMap(2, () => bucket).indexOf('a')).toThrow(/shardOf/)
  })
})

test('a node refuses shards that are not migrated, swapped, left out, or mapped by another function', async () => {
  const { settings } = await startFleet({ nodes: 0 })
  const [first, second] = settings.mysqlUrls
  const refusal = (more) =>
    createServer({ ...settings, ...more }).then(
      (node) => node.close(),
      ({ code }) => code,
    )
  expect(await refusal({ mysqlUrls: (await freshStores()).mysqlUrls })).toBe('not_migrated')
  expect(await refusal({ mysqlUrls: [second, first] })).toBe('shard_mismatch')
  expect(await refusal({ mysqlUrls: [first] })).toBe('shard_mismatch')
  expect(await refusal({ shardOf: () => 0 })).toBe('shard_mismatch')
  expect(await refusal({})).toBeUndefined()
})

test('migrating twice, or from two places at once, is harmless', async () => {
  const stores = await freshStores()
  const runs = await Promise.all([migrate(stores), migrate(stores)])
  expect(runs.flat().filter((line) => line.includes('ran 001'))).toHaveLength(2)
  expect(await migrate(stores)).toEqual([
    expect.stringMatching(/shard 0.*up to date/),
    expect.stringMatching(/shard 1.*up to date/),
  ])
})

test('migrating refuses one database listed twice, and an empty one in the place of a shard in use', async () => {
  const [spare, twice] = (await freshStores()).mysqlUrls
  await expect(migrate({ mysqlUrls: [twice, twice] })).rejects.toMatchObject({ code: 'shard_mismatch' })

  const fleet = await startFleet()
  const home = fleet.shardOf(await fleet.create())
  await fleet.stop()
  await expect(migrate({ mysqlUrls: fleet.settings.mysqlUrls.with(1 - home, spare) })).rejects.toThrow(
    /is empty/,
  )
})
