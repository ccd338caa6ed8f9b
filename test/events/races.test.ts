// Each test stops a node at one step of an event, and lets something else happen first.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { payRun } from '../../src/features/events/closing/close.js'
import { Delivery } from '../../src/ledger/delivery.js'
import { createLogger } from '../../src/runtime/log.js'
import { Metrics } from '../../src/runtime/metrics.js'
import { Tasks } from '../../src/runtime/tasks.js'
import { playRaid } from '../ledger/calls.js'
import { securedBy, withoutNode } from '../ops/support.js'
import { idOn, startBreakableFleet, until } from '../support/desk.js'
import { flatRaid } from '../support/fleet.js'
import { eventOn, FLAT_WAR, HOUR_MS, iso, makeGuilds } from './support.js'

const rewards = { players: [{ maxRank: 1, item: 'crown', amount: 1 }] }
/** What happens while the next round is first paired. It may return the pairs. */
let duringPairing: (() => unknown) | undefined
let fleet: Awaited<ReturnType<typeof startBreakableFleet>>

beforeAll(async () => {
  const pairGuilds = () => {
    const once = duringPairing
    duringPairing = undefined
    return once?.()
  }
  fleet = await startBreakableFleet({ options: { pairGuilds } })
})
afterAll(() => fleet.stop())

const eventBehindProxy = () => eventOn(fleet, idOn(fleet, 1, 'event'))
const roundNow = (guilds) => ({ guilds, rounds: [iso(Date.now())], rosterLeadMs: 0, battle: FLAT_WAR })

test.each([
  ['frozen', /update `lasthit_events` set `tally` = \d+, `frozen_at`/],
  ['made final', /update `lasthit_events` set `status` = 'paying'/],
])('a player who is disqualified just as the ranks are %s is not paid', async (_, step) => {
  const event = await eventBehindProxy().define({ rewards })
  await playRaid(fleet, event.id, { cheat: 900, ann: 100 })
  const reached = fleet.proxy.hold(step)
  await event.closeNow()
  const held = await reached
  const { status } = await event.rule('disqualify', { player: 'cheat' })
  held.release()
  await event.reach('closed')
  // A node that gives up on the held statement tries again, and may then be first.
  expect([
    [200, 'ann 1 crown'],
    [409, 'cheat 1 crown'],
  ]).toContainEqual([status, ...(await event.paid())])
})

test('an event waits for a battle that ended in time, and whose outcome is not stored yet', async () => {
  const event = await eventOn(fleet).define({ rewards })
  const battle = await fleet.create({ ...flatRaid({ hp: 100 }), event: event.id })
  const accept = await fleet.tables.refuseOutcome(battle)
  await (await fleet.join(battle, 'bob')).act(1)
  await event.closeNow()
  await until(async () => (await event.get()).waitingFor?.includes('has no outcome yet'))
  await accept()
  await until(async () => {
    for (const kind of ['deadline', 'event-close']) await fleet.tables.retryNow(kind)
    return (await event.get()).status === 'closed'
  })
  expect(await event.paid()).toEqual(['bob 1 crown'])
})

test('a war that ends just before the close is in the table that pays', async () => {
  const guilds = await makeGuilds(fleet, { a: ['a1'], b: ['b1'] })
  const event = await eventOn(fleet).define({
    rewards: { guilds: rewards.players },
    league: roundNow(guilds),
  })
  const [{ battle }] = (await event.round(1)).wars
  // As if the round's job had yet to look again.
  await fleet.tables.damage(`DELETE FROM lasthit_jobs WHERE kind = 'league-wars' AND owner_id = ?`, [
    event.id,
  ])
  await (await fleet.join(battle, 'b1')).act(1)
  await event.closeNow()
  await event.reach('closed')
  expect(await event.paid()).toEqual(['b1 1 crown'])
})

test('a guild that withdraws while a round is being paired is not in it', async () => {
  const [event, guilds] = [eventOn(fleet), await makeGuilds(fleet, { c: ['c1'], d: ['d1'], e: ['e1'] })]
  duringPairing = async () => void (await event.call('DELETE', '/guilds/c'))
  await event.define({ league: roundNow(guilds) })
  expect(await event.round(1)).toMatchObject({ wars: [{ guilds: ['d', 'e'] }], byes: [] })
})

test('maintenance that begins while a round is being paired holds its wars, and the close drops them', async () => {
  const [event, guilds] = [eventOn(fleet), await makeGuilds(fleet, { f: ['f1'], g: ['g1'] })]
  const order = (kind) => fleet.api('POST', `/v1/maintenance/${kind}`, { reason: 'an upgrade' })
  const battles = () => fleet.everywhere('SELECT id FROM lasthit_battles WHERE event = ?', [event.id])
  onTestFinished(async () => void (await order('resume')))
  duringPairing = async () => void (await order('pause'))
  await event.define({ reviewMs: HOUR_MS, league: roundNow(guilds) })
  const warsJob = async () => (await fleet.tables.jobs(['league-wars'], event.id))[0]
  const untilPutOff = async () => {
    const { due_at } = await until(warsJob)
    await until(async () => (await warsJob())?.due_at !== due_at)
  }
  await untilPutOff()
  expect(await battles()).toEqual([])

  await event.closeNow()
  await untilPutOff()
  await order('resume')
  await fleet.tables.untilNoJobs(['league-wars'], event.id)
  expect((await event.round(1)).results).toMatchObject([{ result: 'none' }])
  expect(await battles()).toEqual([])
})

test('the loss of final ranks or of a rank reward would be noticed', async () => {
  const event = eventOn(fleet, idOn(fleet, 0, 'event'))
  await event.define({ rewards, reviewMs: HOUR_MS })
  onTestFinished(async () => void (await fleet.addNode()))
  await playRaid(fleet, event.id, { [idOn(fleet, 1)]: 100 })
  await event.closeNow()
  await event.reach('review')

  await withoutNode(fleet, async (shards) => {
    const delivery = new Delivery({
      shards,
      tasks: new Tasks(createLogger('warn', fleet.settings.logTo)),
      metrics: new Metrics(),
    })
    const run = { board: 'players', first: 1, last: 1 } as const
    expect(await securedBy(fleet, () => payRun({ shards, delivery }, event.id, run))).toEqual([0, 1])
  })
  expect(await event.paid()).toHaveLength(1)
})
