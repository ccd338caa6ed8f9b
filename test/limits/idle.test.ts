import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { proxyShards } from '../guilds/support.js'
import { startFleet } from '../support/fleet.js'

const WINDOW_MS = 10_000

test('an idle node runs at most three statements a second on each shard', async () => {
  const fleet = await startFleet({ nodes: 0 })
  const { proxies, mysqlUrls, stop } = await proxyShards(fleet.settings.mysqlUrls)
  onTestFinished(() => fleet.stop().then(stop))
  await fleet.addNode({ mysqlUrls })
  const counts = proxies.map(() => 0)
  // The driver sends a small statement in one piece, and the next only after its reply.
  for (const [shard, proxy] of proxies.entries()) {
    proxy.rewriteRequests((request) => {
      counts[shard]++
      return request
    })
  }
  const busiestRate = async () => {
    counts.fill(0)
    const startedAt = performance.now()
    await sleep(WINDOW_MS)
    expect(Math.min(...counts)).toBeGreaterThan(0)
    return (Math.max(...counts) * 1000) / (performance.now() - startedAt)
  }
  // Starting up and a late pulse cost statements of their own, so one quiet window is enough.
  await expect.poll(busiestRate, { timeout: 20 * WINDOW_MS }).toBeLessThanOrEqual(3)
}, 240_000)
