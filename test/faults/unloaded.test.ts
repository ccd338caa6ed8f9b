import { expect, onTestFinished, test, vi } from 'vitest'
import { Battles } from '../../src/battle/battles.js'
import { parkedError } from '../../src/engine/parking.js'
import { startFleet } from '../support/fleet.js'

test('a player who was cut off when a node unloaded the battle is offline once it loads it again', async () => {
  const open = vi.spyOn(Battles.prototype, 'open')
  const fleet = await startFleet({ nodes: 2 })
  onTestFinished(() => fleet.stop().finally(() => open.mockRestore()))
  const id = await fleet.create()
  await fleet.join(id, 'elsewhere', { node: 1 })
  await fleet.join(id, 'gone')
  const { fold } = await open.mock.results.at(-1).value
  open.mock.contexts.at(-1).park(fold.definition, parkedError())

  await (await fleet.join(id, 'back')).act(1)
  const { players } = (await fleet.battle(id)).state
  expect(players.filter(({ online }) => online).map(({ id }) => id)).toEqual(['elsewhere', 'back'])
})
