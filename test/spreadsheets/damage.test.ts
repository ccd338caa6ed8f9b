import { expect, test } from 'vitest'
import { readGifts } from '../../src/features/compensation/gift-file.js'
import { describeFault } from '../../src/features/spreadsheets/fault.js'

const read = (text) =>
  readGifts({ name: 'gifts.csv', bytes: Buffer.from(text) }, { indexOf: () => 0 }, 'outage')

test.each([
  ['ann,#N/A,300', ', column item: #N/A is a formula that failed'],
  ['#REF!,gem,300', ', column player: #REF! is a formula that failed'],
  ['ann,#BEZUG!,300', ', column item: #BEZUG! is a formula that failed'],
  ['ann,gem,300,Err:502', ', column reason: Err:502 is a formula that failed'],
  ['#####,gem,300', ', column player: ##### is what a spreadsheet shows'],
  ['合計,gem,600', ', column player: looks like a row of totals'],
  ['Grand Total:,gem,600', ', column player: looks like a row of totals'],
  ['bob 集計,gem,600', ', column player: looks like a row of totals'],
  ['ann,gem,1,000,', ': has more cells than titles'],
  ['ann,gem,1,000,sorry', ', column E: "sorry" is under no header'],
  ['ann,gem,1,500', ', column amount: 1,500 may be one number'],
  ['ann,gem,1.23457E+11', ', column amount: 1.23457E+11 is an exponent'],
  ['"ann,gem,1\ncy",gem,2', ', column player: ann,gem,1\\ncy has a tab or a line break'],
  ['ann\u200B,gem,1', ', column player: ann\u200B has an invisible character'],
  ['\u202Aann,gem,1', ', column player: \u202Aann has an invisible character'],
  ['\u001b[32mann,gem,1', ', column player: \\u001b[32mann has an invisible character'],
  ['NULL,gem,1', ', column player: NULL stands in for a value'],
  ['ann,〃,1', ', column item: 〃 stands in for a value'],
  ['ann,??,1', ', column item: ?? has lost its characters'],
  ['ann,\uFFFD石,1', ', column item: \uFFFD石 has lost characters'],
  ['="007",gem,1', ', column player: =\\"007\\" is a formula'],
  ['ann,ＧＥＭ,1', ', column item: "ＧＥＭ" is spelt "gem" above'],
  ['ann,2-Jan,1', ', column item: 2-Jan is what Excel makes'],
])('the row %j is a fault, and no gift', async (row, fault) => {
  const { gifts, faults } = await read(`player,item,amount,reason\nbob,gem,300,\n${row}`)
  expect(faults.map(describeFault)).toEqual([expect.stringContaining(`row 3${fault}`)])
  expect(gifts.map(({ player }) => player)).toEqual(['bob'])
})

test('values that only resemble damage are gifts, and so is a row with damage in a column that is not read', async () => {
  const rows = ['#1234,gem,"1,000",,#N/A', 'totally,#ONE,1,No. 500', 'summer,時計,5,,', ',,,,a remark']
  const { gifts, faults } = await read(['player,item,amount,reason,notes', ...rows].join('\n'))
  expect(faults).toEqual([])
  expect(gifts.map(({ amount }) => amount)).toEqual([1000, 1, 5])
})

test('a row that has only a column that is not read is not passed over', async () => {
  const { faults } = await read('player,item,amount,name\nbob,gem,1,Bob\n,,,Ann')
  expect(faults.map(describeFault)).toContain('row 3, column player: is empty')
})

test('a second header further down does not hide the rows above it', async () => {
  const { gifts, faults } = await read('Player,Item,Amount\nann,gem,1\nplayer,item,amount\nbob,gem,2')
  expect(faults.map(describeFault)).toContain('row 3: repeats the header. Delete the row')
  expect(gifts.map(({ player }) => player)).toEqual(['ann', 'bob'])
})
