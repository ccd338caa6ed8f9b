import { expect, onTestFinished, test, vi } from 'vitest'
import { Battles } from '../../src/battle/battles.js'
import { defineRules, z } from '../../src/rules/index.js'
import { startFleet } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { freshStores } from '../support/stores.js'

/** A battle whose first action ends it and breaks its view. Its mark as parked waits for `mark.release()`. */
async function beingParked() {
  const view = vi.fn(({ broken }) => {
    if (broken) throw new Error('no view')
    return {}
  })
  const fragile = defineRules({
    name: 'fragile',
    version: 1,
    config: z.object({ durationMs: z.int().default(600_000) }),
    action: z.string(),
    setup: () => ({ broken: false }),
    act(state, _player, _action, battle) {
      state.broken = true
      battle.end('done')
      return null
    },
    view,
    outcome: () => ({ winner: null, winningTeam: null, ranking: [] }),
  })
  const stores = await freshStores({ shards: 1 })
  const proxy = await startProxy(stores.mysqlUrls[0])
  const fleet = await startFleet({
    stores: { ...stores, mysqlUrls: [proxy.url] },
    options: { rules: [fragile] },
  })
  const open = vi.spyOn(Battles.prototype, 'open')
  onTestFinished(() => {
    open.mockRestore()
    return fleet.stop().finally(proxy.stop)
  })

  const id = await fleet.create({ rules: 'fragile' })
  const ann = await fleet.join(id, 'ann')
  const battle = await open.mock.results.at(-1).value
  const marking = proxy.hold(/update `lasthit_battles` set .*'no view'/)
  ann.send({ type: 'act', seq: 1, action: 'break' })
  const mark = await marking
  await ann.closed
  const failures = () => view.mock.results.filter(({ type }) => type === 'throw').length
  return { fleet, id, battle, open, mark, failures }
}

test('a player who comes while a battle is being marked as parked does not make its rules run again', async () => {
  const { fleet, id, open, mark, failures } = await beingParked()
  const before = failures()
  open.mockClear()
  const bob = await fleet.knock(id, 'bob')
  await expect.poll(() => open).toHaveBeenCalledWith(id)
  // Another battle is loaded and played, which takes longer than loading this one would.
  await (await fleet.join(await fleet.create(), 'cy')).act(1)
  expect(failures()).toBe(before)

  mark.release()
  expect(await bob.refusal()).toMatchObject({ code: 'battle_parked' })
})

test('a job that still holds a battle when it is parked does not run its rules again', async () => {
  const { battle, mark, failures } = await beingParked()
  const before = failures()
  battle.poll(performance.now() + 60_000)
  expect(failures()).toBe(before)
  await expect(battle.doWhatIsDue()).rejects.toMatchObject({ code: 'battle_parked' })
  mark.release()
})
