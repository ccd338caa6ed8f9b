import { onTestFinished, vi } from 'vitest'
import { Battles } from '../../src/battle/battles.js'
import { parkedError } from '../../src/engine/parking.js'

/** Call it before the battle is opened. What it returns has the node that last opened a battle unload it. */
export function spyToUnload() {
  const open = vi.spyOn(Battles.prototype, 'open')
  onTestFinished(() => open.mockRestore())
  return async () => {
    const { fold } = await open.mock.results.at(-1).value
    open.mock.contexts.at(-1).park(fold.definition, parkedError())
  }
}
