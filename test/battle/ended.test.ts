import { describe, test } from 'vitest'
import { createRaid } from '../../src/rules/index.js'
import { flatRaid, GEM, startFleet } from '../support/fleet.js'

async function setUp({ onTestFinished }, options = {}) {
  const fleet = await startFleet({ options })
  onTestFinished(() => fleet.stop())
  return fleet
}

async function kill(fleet, battle) {
  const socket = await fleet.join(battle, 'a', { attack: 1000 })
  await socket.act(1)
  await socket.next('ended')
  return socket
}

describe.concurrent('a battle that has ended', () => {
  test('is listed with its final figures when its closer died right after storing the outcome', async (context) => {
    const { expect } = context
    const fleet = await setUp(context)
    const battle = await fleet.create()
    const [{ summary }] = await fleet.everywhere('SELECT summary FROM lasthit_battles')
    await (await kill(fleet, battle)).next('granted')
    await fleet.stop()
    await fleet.tables.loseProgress(battle, summary)
    fleet.nodes.length = 0
    await fleet.addNode()
    await expect
      .poll(async () => (await fleet.api('GET', '/v1/battles')).body.battles)
      .toMatchObject([{ status: 'ended', hp: 0, players: 1, online: 0 }])
  })

  test('gives its outcome and grant to a late join after its rules were retired', async (context) => {
    const { expect } = context
    const fleet = await setUp(context, { rules: [createRaid({ name: 'old', version: 1 })] })
    const battle = await fleet.create({ ...flatRaid(), rules: 'old' })
    await (await kill(fleet, battle)).next('granted')
    await fleet.addNode({ rules: [] })
    const early = await fleet.knock(battle, 'a', { node: 1 })
    expect((await early.refusal()).code).toBe('rules_unavailable')

    await fleet.tables.ageOutcome(battle, 11 * 60 * 1000)
    const late = await fleet.join(battle, 'a', { node: 1 })
    expect(late.joined).toMatchObject({ resumed: false, state: { hp: 0 } })
    expect((await late.next('ended')).outcome.winner).toBe('a')
    expect((await late.next('granted')).items).toEqual([GEM])
  })
})
