import { expect } from 'vitest'
import { callsOn, fight, gems } from '../ledger/calls.js'
import { uniqueId } from '../support/fleet.js'
import { CHANGERS, FORMULA, MARKUP, NAMES, test } from './console.js'

const catalog = (amount) => ({
  'bosses.csv': `id,name,hp,variance,critChance,rewards.winner\nkappa,${MARKUP},100,0,0,prize\noni,"'=1+1",500,,,`,
  'rewards.csv': `id,item,amount\nprize,gem,${amount}`,
})

test.for(CHANGERS)(
  'an %s mends a catalog’s faults, publishes a wrong reward, and corrects it',
  async (role, { office: { fleet }, staff }) => {
    const tab = await staff.tab(role, { view: 'catalog' })
    const check = (files) => tab.upload('Files', files).then(() => tab.press('Check'))
    await check({ ...catalog('#N/A'), 'bosses.csv': `id,hp,rewards.winner\nkappa,${MARKUP},prize\nkappa,5,` })
    await tab.see(
      'Publish a revision',
      /3 faults.*bosses.csv2hp.*<img.*bosses.csv3id.*duplicate.*rewards.csv2amount/,
    )
    expect(await tab.buttons()).toEqual(['Check'])
    await tab.look('catalog-faults')
    await check(catalog(100_000))
    await tab.prepare('Publish', {}, '2 bosses will be added')
    await tab.confirm()
    await tab.see('Bosses', `kappa${MARKUP}Raid100oni=1+1`)
    expect(await tab.download('bosses.csv')).toContain(`'=1+1`)

    const [spender, latecomer] = [uniqueId('p'), uniqueId('p')]
    for (const player of [FORMULA, spender])
      await fleet.tables.untilPaid(
        await fight(fleet, await fleet.create({ catalog: 'kappa' }), { [player]: 100 }),
      )
    await callsOn(fleet).spend(spender, 60_000)
    const open = await fleet.create({ catalog: 'kappa' })
    const before = (await fleet.inventory(FORMULA))[0].amount

    staff.expectsFailedRequests = true
    await check(catalog(100))
    await tab.see('Publish a revision', 'kappachangedrewards.winner.0.amount100,000100')
    await tab.look('catalog')
    await tab.prepare('Publish', {}, '1 boss will be changed')
    await tab.loseReply()
    await tab.confirm()
    await tab.see('Revisions', new RegExp(`Correction2.{19}${NAMES[role]}In use1`))

    await tab.follow('Correct its rewards')
    await tab.see('Correct a revision', `${spender}gem−99,90059,900`)
    await tab.look('correction-preview')
    expect(await tab.download('Export the preview')).toContain(`"'=HYPERLINK(""x"")",gem,-99900`)
    await tab.prepare('Correct', { Reason: MARKUP }, /takes 199,800 gem, less 59,900.*1 open battle/)
    await tab.look('correct')
    await tab.loseReply()
    await tab.confirm()
    await tab.see('Overview', '2 of 3 battles')
    await fight(fleet, open, { [latecomer]: 100 })
    await tab.see('main', /^Done.*3 of 3 battles/)
    await tab.look('correction')
    const held = await Promise.all([FORMULA, spender, latecomer].map((player) => fleet.inventory(player)))
    expect(held).toEqual([gems(before - 99_900), [], gems(100)])

    const support = await staff.tab('support', { view: 'corrections' })
    await support.see('Started', `${NAMES[role]}${MARKUP}`)
    expect(await support.buttons()).toEqual([])
    await support.look('corrections')
    await support.open({ view: 'players', id: latecomer })
    await support.see('What they got, and why', 'Corrected Battle')
    await support.see('Ledger', `−99,900gemCorrection of ${open}`)
    await support.follow('Catalog')
    await support.see('Bosses', 'kappa')
    await expect.poll(() => support.buttons()).toEqual(expect.arrayContaining(['bosses.csv']))
    expect(await support.buttons()).not.toContain('Check')
  },
)

test.for(CHANGERS)(
  'an %s sees a compensation file’s faults and sums, and pays each row once',
  async (role, { office: { fleet, unpayable }, staff }) => {
    const players = Array.from({ length: 30 }, () => uniqueId('p'))
    const tab = await staff.tab(role, { view: 'compensation' })
    const check = (text) => tab.upload('File', { 'gifts.csv': text }).then(() => tab.press('Check'))
    await tab.fill({ 'Name of the batch': `sorry/${MARKUP}` })
    await check('x'.repeat(800_000))
    await tab.see('Pay a file', 'An upload may have 750 KiB')
    await check(`player,item,amount\nann,#N/A,300\nbob,gem,1\ncleo,gem,${MARKUP}`)
    await tab.see('Pay a file', /2 faults.*2item.*#N\/A.*4amount.*<img/)
    await tab.look('compensation-faults')

    // 勲章 in Shift JIS.
    const medal = Buffer.from([0x8c, 0x4d, 0x8f, 0xcd])
    const rows = players.map((player) => `${player},gem,300\n`).join('')
    const file = Buffer.concat([
      Buffer.from(`player,item,amount\n${rows}${players[0]},`),
      medal,
      Buffer.from(',1'),
    ])
    await tab.page.getByLabel('Encoding of CSV').selectOption('shift_jis')
    await check(file)
    await tab.see('Pay a file', /31 rows for 30 players.*gem9,00030/)
    await tab.look('compensation-preview')
    unpayable.add(players[1])
    await tab.prepare('Pay', {}, /9,000 gem in all, to 30 players.*1 勲章/)
    await tab.confirm()
    await tab.see('Payments', 'incomplete30 of 30 players tried')
    await tab.follow('Who is not paid')
    await tab.see('main', /1 fault\..*3.*not now <img/)
    await tab.look('compensation-incomplete')

    unpayable.clear()
    staff.expectsFailedRequests = true
    await check(file)
    await tab.prepare('Pay', {}, '300 gem in all, to 1 player.')
    await tab.loseReply()
    await tab.confirm()
    await tab.see('Payments', `sorry/${MARKUP}paid30 of 30 players`)
    expect(await fleet.inventory(players[1])).toEqual(gems(300))
    expect(await fleet.inventory(players[0])).toEqual([...gems(300), { item: '勲章', amount: 1 }])
    await check(file)
    await tab.see('Pay a file', 'Nothing is left to pay')
    expect(await tab.buttons()).toEqual(['Check'])

    const support = await staff.tab('support', { view: 'compensation' })
    await support.see('Payments', '30 of 30 players')
    expect(await support.buttons()).toEqual([])
    await support.look('compensation')
  },
)
