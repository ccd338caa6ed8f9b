import { expect } from 'vitest'
import { callsOn, gems } from '../ledger/calls.js'
import { flatRaid, uniqueId } from '../support/fleet.js'
import { CHANGERS, FORMULA, MARKUP, NAMES, test } from './console.js'

/** A raid that this player wins, under this name. */
async function winAs(fleet, player, name) {
  const battle = await fleet.create(flatRaid({ name: '八岐大蛇', hp: 100 }))
  const socket = await fleet.join(battle, player, { claims: { name } })
  await socket.act(1)
  await fleet.tables.untilPaid(battle)
  await expect
    .poll(async () => (await fleet.api('GET', `/v1/players/${encodeURIComponent(player)}`)).body.name)
    .toBe(name)
  return battle
}

test('support finds a player by name, reads what they got and why, and is offered no change', async ({
  office: { fleet },
  staff,
}) => {
  const player = uniqueId('a/b?#%')
  const battle = await winAs(fleet, player, `Ann ${MARKUP}`)
  const cancelled = await fleet.create()
  await fleet.join(cancelled, player, { claims: { name: `Ann ${MARKUP}` } })
  await fleet.api('POST', `/v1/battles/${cancelled}/cancel`, { reason: MARKUP })
  await fleet.tables.untilPaid(cancelled)

  const tab = await staff.tab('support')
  await tab.look('players')
  await tab.fill({ 'Player’s ID or name': 'ann <IMG' })
  await tab.press('Search')
  await tab.see('Found', `${player}Ann ${MARKUP}`)
  await tab.look('players-found')
  await tab.follow(player)
  await tab.see(
    'What they got, and why',
    new RegExp(`Paid Battle ${battle}Paid 100 "gem" \\(winner\\) at [\\d :-]+\\.`),
  )
  await tab.see('What they got, and why', `Cancelled Battle ${cancelled}An operator cancelled the battle`)
  await tab.see('What they got, and why', MARKUP)
  await tab.see('Inventory', 'gem100')
  await tab.see('Ledger', `+100gemReward from ${battle}`)
  await tab.see('Battles', `八岐大蛇${battle}ended`)
  expect(await tab.buttons()).toEqual(['Explain'])
  await tab.look('player-as-support')

  await tab.follow('Explain')
  await tab.see('What they got, and why', /^(?!.*Paid).*Cancelled/)
})

test.for(CHANGERS)(
  'an %s’s grant and reversal each count once, through a double click, a lost reply and a reload',
  async (role, { office: { fleet }, staff }) => {
    const player = uniqueId('p')
    await winAs(fleet, player, 'Bob')
    const tab = await staff.tab(role, { view: 'players', id: player })
    await tab.prepare('Grant', { Item: 'gem', Amount: '999999', Reason: MARKUP }, 'from 100 to 1,000,099')
    await tab.look('grant')
    await tab.confirm()
    await tab.see('Ledger', `+999,999gemGrant${MARKUP}`)
    expect(await tab.buttons()).toEqual([
      'Grant',
      ...(role === 'admin' ? ['Erase'] : []),
      'Explain',
      'Reverse',
    ])

    staff.expectsFailedRequests = true
    await tab.prepare('Grant', { Item: 'gem', Amount: '5', Reason: FORMULA }, 'to 1,000,104')
    await tab.loseReply()
    expect(await tab.dialog.getByLabel('Amount').isDisabled()).toBe(true)
    await tab.look('reply-lost')
    await tab.page.reload()
    await tab.dialog.getByRole('heading', { name: `Grant 5 gem to ${player}` }).waitFor()
    await tab.press('Try again')
    await tab.dialog.waitFor({ state: 'detached' })
    expect(await fleet.inventory(player)).toEqual(gems(1_000_104))

    await tab.prepare('Reverse entry 2', {}, /takes back 999,999 gem.*from 1,000,104 to 105/)
    await tab.loseReply()
    await tab.confirm()
    await tab.see('Ledger', 'Reversed by 4')
    await tab.see('Inventory', /gem105$/)
    await tab.look('player')

    await callsOn(fleet).spend(player, 100)
    await tab.prepare('Reverse entry 1', {}, 'They hold only 5')
    await tab.press('Reverse')
    await tab.dialog.getByRole('alert').waitFor()
    await tab.press('Back')
    expect(await fleet.inventory(player)).toEqual(gems(5))

    await tab.follow('Staff log')
    await tab.fill({ Find: player, Who: NAMES[role] })
    await tab.press('Search')
    await tab.see('Newest first', `${NAMES[role]}${role}Grant to ${player}Grant: 999,999 gem`)
    await tab.see('Newest first', `${MARKUP}done`)
    await tab.see('Newest first', 'failedInsufficient balance')
    await tab.look('log')
    const csv = await tab.download('Export')
    expect(csv).toContain(MARKUP)
    expect(csv).toContain(`"'=HYPERLINK(""x"")"`)
  },
)

test('a grant counts once when a server error hides it, and a second try is refused', async ({
  office: { fleet },
  staff,
}) => {
  const player = uniqueId('p')
  const tab = await staff.tab('operator', { view: 'players', id: player })
  staff.expectsFailedRequests = true
  await tab.prepare('Grant', { Item: 'gem', Amount: '7' }, 'They hold none of it')
  for (const [button, status, code] of [
    ['Grant', 503, 'unavailable'],
    ['Try again', 429, 'rate_limited'],
  ] as const) {
    await tab.page.route('**/grants', async (route) => {
      await route.fetch()
      await route.fulfill({ status, json: { error: { code, message: code } } })
    })
    await tab.press(button)
    await expect
      .poll(() => tab.dialog.getByRole('alert').textContent())
      .toContain(`${code} This may or may not`)
    await tab.page.unrouteAll({ behavior: 'wait' })
  }
  await tab.confirm()
  expect(await fleet.inventory(player)).toEqual(gems(7))
})

test('an admin may grant too, sees what became of a grant that they gave up on, and pages through a ledger', async ({
  office: { fleet },
  staff,
}) => {
  const player = uniqueId('p')
  await callsOn(fleet).post('grants', player, {
    items: Array.from({ length: 15 }, (_, n) => ({ item: `key-${n}`, amount: 1 })),
  })
  const tab = await staff.tab('admin', { view: 'players', id: player })
  staff.expectsFailedRequests = true
  await tab.prepare('Grant', { Item: 'gem', Amount: '7' }, 'They hold none of it')
  await tab.loseReply()
  await tab.press('Give up')
  await tab.see('Ledger', /^(?!.*key-0).*\+7gem/)
  await tab.press('Next')
  await tab.see('Ledger', /^(?!.*gem).*key-0/)
  await tab.prepare('Grant', { Item: 'gem', Amount: '1' }, 'from 7 to 8')
  await tab.confirm()
  await tab.see('Inventory', 'gem8')
})

test('an admin sees what an erasure would do, and then the name is on no page', async ({
  office: { fleet },
  staff,
}) => {
  const player = uniqueId('p')
  const battle = await winAs(fleet, player, 'Zenobia')
  const tab = await staff.tab('admin', { view: 'players', id: player })
  await tab.see('main', 'Zenobia')
  await tab.prepare('Erase', {}, /records of 1 battle.*loses 1 replay/)
  expect(await tab.dialog.getByRole('button', { name: 'Erase' }).isDisabled()).toBe(true)
  await tab.fill({ 'Type the player’s ID to confirm': player })
  await tab.look('erase')
  await tab.confirm()
  await tab.see('main', /^(?!.*Zenobia).*This player’s name and stats.*gem100/)
  await tab.look('erased')
  await tab.open({ view: 'battles', id: battle })
  await tab.see('Players', new RegExp(`^(?!.*Zenobia).*${player}`))
  await tab.open({ view: 'players', text: 'Zenobia' })
  await tab.see('Found', 'Nobody has this ID')
})
