import { expect, onTestFinished, test } from 'vitest'
import { checkSpace } from '../../src/battle/log/space-check.js'
import { openShards } from '../guilds/support.js'
import { startFleet } from '../support/fleet.js'

test('nodes that check for space at once all find it, and leave nothing in the log', async () => {
  const fleet = await startFleet({ nodes: 0 })
  const shards = openShards(fleet.settings.mysqlUrls)
  onTestFinished(() => Promise.all([fleet.stop(), shards.close()]))
  await Promise.all(Array.from({ length: 8 }, () => shards.all[0].use(checkSpace)))
  expect(await fleet.everywhere('SELECT 1 FROM lasthit_segments')).toEqual([])
})
