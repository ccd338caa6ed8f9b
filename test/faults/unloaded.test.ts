import { expect, onTestFinished, test } from 'vitest'
import { startFleet } from '../support/fleet.js'
import { spyToUnload } from '../support/unload.js'

test('a player who was cut off when a node unloaded the battle is offline once it loads it again', async () => {
  const unload = spyToUnload()
  const fleet = await startFleet({ nodes: 2 })
  onTestFinished(fleet.stop)
  const id = await fleet.create()
  await fleet.join(id, 'elsewhere', { node: 1 })
  await fleet.join(id, 'gone')
  await unload()

  await (await fleet.join(id, 'back')).act(1)
  const { players } = (await fleet.battle(id)).state
  expect(players.filter(({ online }) => online).map(({ id }) => id)).toEqual(['elsewhere', 'back'])
})
