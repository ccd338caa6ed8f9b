import { withShards } from '../../src/offline.js'
import type { Fleet } from '../support/fleet.js'

/** Stops the only node, so that nothing but `work` counts beats or takes a job's next step. */
export async function withoutNode(fleet: Fleet, work: Parameters<typeof withShards>[1]) {
  await fleet.nodes.pop().close()
  await withShards(fleet.settings, work)
}

/** The shards on which `work` counted a beat, so that a restore from before it would be noticed. */
export async function securedBy(fleet: Fleet, work: () => Promise<unknown>) {
  const shards = [...fleet.settings.mysqlUrls.keys()]
  const beats = () => Promise.all(shards.map(async (shard) => (await fleet.tables.pulse(shard)).beat))
  const before = await beats()
  await work()
  const after = await beats()
  return shards.filter((shard) => after[shard] > before[shard])
}
