// Pays players through Lasthit's own delivery, but one to a transaction, and prints how fast. It has no sockets
// to write to and no battles to close, which is in its favour.
import { Delivery } from '../../../dist/ledger/delivery.js'
import { withShards } from '../../../dist/offline.js'
import { createLogger } from '../../../dist/runtime/log.js'
import { Metrics } from '../../../dist/runtime/metrics.js'
import { Tasks } from '../../../dist/runtime/tasks.js'

/** More than the pools hold, so that no connection is ever idle. */
const AT_ONCE = 64
const [warmUpSeconds, seconds] = process.argv.slice(2).map(Number)

await withShards({}, async (shards) => {
  const metrics = new Metrics()
  const delivery = new Delivery({ shards, metrics, tasks: new Tasks(createLogger('error', process.stderr)) })
  const grants = [{ item: 'medal', amount: 1, tier: 'participation' }]
  let count = 0

  async function payUntil(deadline) {
    while (performance.now() < deadline) {
      const payee = { player: `player-${count++}`, team: 'red', contribution: 1, rank: 1, grants }
      // A battle each, because calls for one battle share a single delivery.
      const payout = { battleId: `war-${count}`, event: null, endedAt: Date.now(), payees: [payee] }
      if ((await delivery.deliver(payout, 'first', () => {})) !== null)
        throw new Error(`${payee.player} was not paid`)
    }
  }

  async function payFor(spanSeconds) {
    const [countBefore, startedAt] = [count, performance.now()]
    await Promise.all(Array.from({ length: AT_ONCE }, () => payUntil(startedAt + spanSeconds * 1000)))
    return ((count - countBefore) * 1000) / (performance.now() - startedAt)
  }

  await payFor(warmUpSeconds)
  console.log(JSON.stringify({ grantsPerSecond: await payFor(seconds), grants: count }))
  metrics.stop()
})
