import { describe, test } from 'vitest'
import { ATTACK, flatRaid, startFleet } from '../support/fleet.js'
import { runCli } from '../support/node-process.js'

/** One battle, `b`, that `winner` won from `loser`, paid in full, and no node running. */
async function playedBattle({ expect }) {
  const fleet = await startFleet()
  try {
    await fleet.create(flatRaid(), { id: 'b' })
    await (await fleet.player('b', 'loser')).act(ATTACK)
    await (await fleet.player('b', 'winner', { attack: 900 })).act(ATTACK)
    await fleet.tables.untilPaid()
  } finally {
    await fleet.stop()
  }
  expect(await fleet.breaches()).toEqual([])
  return fleet
}

const copyOfRow = (player, source, index) => [
  'CREATE TABLE copy SELECT * FROM lasthit_ledger',
  `UPDATE copy SET player_id = '${player}', source_id = '${source}', source_index = ${index}, entry = 2`,
  'INSERT INTO lasthit_ledger SELECT * FROM copy',
]
const matchingBooks = (amount, entries) => [
  `UPDATE lasthit_balances SET amount = ${amount}`,
  `UPDATE lasthit_players SET entries = ${entries} WHERE player_id = 'winner'`,
]

describe.concurrent('the audit', () => {
  test.for([
    [
      'a ledger row is added',
      copyOfRow('winner', 'b', 1),
      /holds 100 of "gem", but their ledger adds up to 200/,
    ],
    [
      'a row is added with the books made to match',
      [...copyOfRow('winner', 'b', 1), ...matchingBooks(200, 2)],
      /owes player "winner"/,
    ],
    [
      'a row is added for a battle that never was',
      [...copyOfRow('winner', 'x', 0), ...matchingBooks(200, 2)],
      /battle "x"/,
    ],
    ['a row is added for a stranger', copyOfRow('stranger', 'b', 0), /player "stranger" from battle "b"/],
    ['a row is changed', ['UPDATE lasthit_ledger SET amount = 101'], /adds up to 101/],
    [
      'a row is changed with its balance',
      ['UPDATE lasthit_ledger SET amount = 101', ...matchingBooks(101, 1)],
      /"amount":101/,
    ],
    ['a row is removed', ['DELETE FROM lasthit_ledger'], /0 ledger rows, but 1/],
    [
      'a payment is removed whole',
      ['DELETE FROM lasthit_ledger', 'DELETE FROM lasthit_results', ...matchingBooks(0, 0)],
      /is missing/,
    ],
    ['a balance is changed', ['UPDATE lasthit_balances SET amount = 1'], /holds 1 of "gem"/],
    [
      'the winner is changed',
      [`UPDATE lasthit_outcomes SET verdict = REPLACE(verdict, '"winner":"winner"', '"winner":"loser"')`],
      /its log gives.*"winner":"winner"/,
    ],
    ['the outcome is removed', ['DELETE FROM lasthit_outcomes'], /outcome is gone/],
    ['a segment is removed', ['DELETE FROM lasthit_segments WHERE position = 2'], /segment 2 is missing/],
  ])('names the breach when %s', async ([, statements, breach], context) => {
    const fleet = await playedBattle(context)
    for (const statement of statements) await fleet.tables.damage(statement)
    context.expect(await fleet.breaches()).toContainEqual(context.expect.stringMatching(breach))
  })

  test('exits with 0 when clean, and with 1 after a breach', async (context) => {
    const { expect } = context
    const fleet = await playedBattle(context)
    const { mysqlUrls } = fleet.settings
    expect(await runCli(['audit'], { mysqlUrls })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Audit clean'),
    })
    await fleet.everywhere('DELETE FROM lasthit_ledger')
    expect(await runCli(['audit'], { mysqlUrls })).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/BREACH.*"winner"/),
    })
  })
})
