import { expect, it } from 'vitest'
import { startRedis } from '../../src/cli/stack/index.js'
import { freshStores, scratchFolder } from '../support/stores.js'
import { startMeasuredNode } from './footprint.js'

it('after 100 battles a node’s battles, timers, subscriptions and keys are back where they began', async ({
  onTestFinished,
}) => {
  const { dir, remove } = await scratchFolder()
  const redis = await startRedis({ dir })
  onTestFinished(() => redis.kill().then(remove))
  const node = await startMeasuredNode({ ...(await freshStores()), redisUrl: redis.url })
  onTestFinished(node.stop)

  const before = await node.atRest()
  await node.play(100)
  const busy = await node.counts()
  expect(Math.min(busy.battles, busy.subscriptions, busy.redisKeys)).toBeGreaterThan(0)
  expect((await node.atRest()).held).toEqual(before.held)
})
