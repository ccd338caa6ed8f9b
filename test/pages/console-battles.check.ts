import { expect } from 'vitest'
import { callsOn, gems, playRaid } from '../ledger/calls.js'
import { parkedBattle } from '../support/desk.js'
import { flatRaid, uniqueId } from '../support/fleet.js'
import { CHANGERS, FORMULA, MARKUP, test } from './console.js'
import { region } from './screens.js'

test.for(CHANGERS)(
  'an %s finds a battle, pauses, extends, resumes, kicks and cancels it; support only reads it',
  async (role, { office: { fleet }, staff }) => {
    const [ann, bob] = [uniqueId('ann'), uniqueId('bob')]
    const id = await fleet.create(flatRaid({ name: `Hydra ${MARKUP}`, costs: { join: gems(3) } }))
    for (const player of [ann, bob]) await callsOn(fleet).grant(player, 10)
    await fleet.join(id, ann, { claims: { name: 'さくら' } })
    const cheat = await fleet.join(id, bob, { claims: { name: MARKUP } })

    const support = await staff.tab('support', { view: 'battles', id })
    await support.see('Players', `${MARKUP}${bob}online3 gem`)
    expect(await support.buttons()).toEqual([])
    await support.page.close()

    const tab = await staff.tab(role, { view: 'battles' })
    await tab.see('Newest first', id)
    await tab.look('battles')
    await tab.fill({ Find: 'hydra' })
    await tab.press('Search')
    await tab.see('Found', `${id}Live`)
    await tab.follow(`Hydra ${MARKUP}`)
    await tab.prepare('Pause', {}, 'Its clock stops')
    await tab.confirm()
    await tab.see('Overview', 'Paused after')

    staff.expectsFailedRequests = true
    await tab.prepare('Extend', { Minutes: '5' }, 'from 10:00 to 15:00')
    await tab.loseReply()
    await tab.confirm()
    expect((await fleet.battle(id)).clock).toMatchObject({ paused: true, deadlineMs: 900_000 })
    await tab.prepare('Resume', {}, 'runs on')
    await tab.confirm()
    await tab.prepare(`Kick ${bob}`, {}, `${MARKUP} is put out`)
    await tab.confirm()
    await cheat.closed
    await tab.see('Players', `${bob}kicked`)
    await tab.see('Overview', 'Time left')
    await tab.look('battle')

    await tab.prepare('Cancel', {}, /ends now for 2 players.*go back to 2 players: 6 gem/)
    await tab.look('cancel')
    await tab.loseReply()
    await tab.confirm()
    await tab.see('Overview', 'Cancelled')
    for (const player of [ann, bob]) await expect.poll(() => fleet.inventory(player)).toEqual(gems(10))
    expect(await tab.buttons()).toEqual([])
  },
)

test.for(CHANGERS)(
  'health shows every role the nodes, shards, a failing job and a parked battle, which an %s voids',
  async (role, { office: { fleet, unpayable }, staff }) => {
    const [parked, unlucky] = [await parkedBattle(fleet), uniqueId('p')]
    unpayable.add(unlucky)
    await (await fleet.join(await fleet.create(flatRaid({ hp: 100 })), unlucky)).act(1)
    const support = await staff.tab('support', { view: 'health' })
    const tab = await staff.tab(role, { view: 'health' })
    for (const reader of [support, tab]) {
      await reader.see('Nodes', /Live.*Live/)
      await reader.see('Stores', /shard 0.*Up.*shard 1.*Up.*RedisUp/)
      await reader.see('Parked battles', 'the bell is jammed')
      await reader.see('Job backlog', `not now ${MARKUP}`)
      await reader.see('Staff log', 'done')
    }
    await support.page.close()
    await tab.look('health')
    unpayable.clear()

    await tab.follow(parked)
    await tab.see('main', /A fault has parked this battle.*the bell is jammed/)
    await tab.look('parked')
    await tab.prepare('Void', {}, 'no winner and no rewards')
    await tab.confirm()
    await tab.see('main', /^Voided/)
    expect((await fleet.battle(parked)).outcome.reason).toBe('void')
  },
)

test.for(CHANGERS)(
  'an %s disqualifies and restores in an event, and extends it; support exports its ranks',
  async (role, { office: { fleet }, staff }) => {
    const [event, closesAt] = [uniqueId('Summer'), '2099-01-01T00:00:00.000Z']
    const read = async (path = '') => (await fleet.api('GET', `/v1/events/${event}${path}`)).body
    const ranked = async () => (await read('/rankings/players')).ranks.map(({ id }) => id)
    for (const guild of ['red', 'blue']) await fleet.api('PUT', `/v1/guilds/${guild}`, {})
    await fleet.api('PUT', `/v1/events/${event}`, {
      closesAt,
      rewards: {
        players: [
          { maxRank: 1, item: 'crown', amount: 1 },
          { minRank: 2, maxRank: 100, items: gems(50) },
        ],
      },
      league: { guilds: ['red', 'blue'], rounds: ['2098-01-01T00:00:00Z'], battle: { rules: 'guild-war' } },
    })
    const battle = await playRaid(fleet, event, { [FORMULA]: 900, [MARKUP]: 500, cleo: 100 })
    await expect.poll(ranked).toHaveLength(3)

    const support = await staff.tab('support', { view: 'events', text: 'summer' })
    await support.see('Latest to close first', `${event}openLeague2099-01-01 09:00:00`)
    await support.look('events')
    await support.follow(event)
    await support.see('Players', `1${FORMULA}900`)
    expect(await support.buttons()).toEqual(['Export', 'Export all 3'])
    expect(await support.download('Export', region(support.page, 'Players'))).toContain(
      `1,"'=HYPERLINK(""x"")",900`,
    )
    await support.page.close()

    const tab = await staff.tab(role, { view: 'events', id: event })
    await tab.prepare(`Disqualify ${FORMULA}`, { Reason: MARKUP }, 'loses their rank')
    await tab.confirm()
    await tab.see('Disqualified', MARKUP)
    await tab.see('Players', `1${MARKUP}500`)
    await tab.look('event')
    await tab.prepare(`Restore ${FORMULA}`, {}, 'counts in the event’s ranks again')
    await tab.confirm()
    expect(await ranked()).toEqual([FORMULA, MARKUP, 'cleo'])
    await tab.prepare('Extend', { Hours: '24', Reason: '障害のため' }, 'closes at 2099-01-02 09:00:00')
    await tab.confirm()
    expect(await read()).toMatchObject({
      closesAt: '2099-01-02T00:00:00.000Z',
      league: { guilds: ['red', 'blue'] },
    })

    await tab.open({ view: 'battles', id: battle })
    await tab.see('Players', 'cleo100100 gem')
    await tab.look('battle-ended')
    await tab.prepare('Disqualify', {}, 'no longer count')
    await tab.confirm()
    await expect.poll(ranked).toEqual([])
  },
)

test.for(CHANGERS)(
  'an %s begins and ends maintenance, which support sees on every page',
  async (role, { office: { fleet }, staff }) => {
    const id = await fleet.create()
    const tab = await staff.tab(role, { view: 'maintenance' })
    await tab.see('Now', 'No maintenance')
    await tab.prepare(
      'Begin maintenance',
      { 'Message to players': `Back at 10 ${MARKUP}` },
      'Every battle’s clock stops',
    )
    await tab.look('maintenance-begin')
    await tab.confirm()
    await tab.see('Now', `Back at 10 ${MARKUP}`)
    await tab.look('maintenance')

    const support = await staff.tab('support', { view: 'battles', id })
    await support.see('main', /Battles are paused for maintenance.*Paused after/)
    await support.follow('Maintenance')
    await support.see('Now', 'Maintenance is on')
    expect(await support.buttons()).toEqual([])

    await tab.prepare('End maintenance', {}, 'Clocks run on')
    await tab.confirm()
    await support.see('Now', 'No maintenance')
    expect((await fleet.battle(id)).clock.paused).toBe(false)
  },
)
