import { describe, expect, test } from 'vitest'
import { describeFault } from '../../src/features/spreadsheets/fault.js'
import { readTable } from '../../src/features/spreadsheets/table.js'
import { withXml, workbook } from './support.js'

const read = (bytes) => readTable({ name: 'Bosses.XLSX', bytes }, { required: ['id'] })
const faultsOf = async (bytes) => (await read(bytes)).faults.map(describeFault)
const starting = (lines) => lines.map((line) => expect.stringContaining(line))
const number = (v, z) => ({ t: 'n', v, z })
const HEADER = ['id', 'value']
const plain = workbook({ bosses: [HEADER, ['oni', 5]] })

describe.concurrent('a workbook', () => {
  test('gives values and not their rounded looks, from the one visible sheet with the header', async () => {
    const values = [
      [number(1_234_567, '0.00E+00'), '1234567'],
      [number(1.125, '0.0'), '1.125'],
      [number(2, '0%'), '200%'],
      [number(0.071, '0%'), '7.1%'],
      [number(70, '0"%"'), '70'],
      [number(7, '000'), '007'],
      [{ t: 'n', v: 0.1 + 0.2, f: '0.1+0.2' }, '0.3'],
      [true, 'TRUE'],
      [" '=竜 ", "'=竜"],
    ]
    const rows = [['Season 2'], [], [...HEADER, 'notes'], ...values.map(([cell]) => ['a', cell, new Date(0)])]
    const bytes = workbook({ cover: [['Hello']], old: [HEADER, ['b', 1]], bosses: rows }, (book) => {
      book.Workbook = { Sheets: [{}, { Hidden: 1 }, {}] }
    })
    const table = await read(bytes)
    expect(table.faults).toEqual([])
    expect(table.rows.map(({ cells }) => cells.get('value'))).toEqual(values.map(([, text]) => text))
    expect(table.rows[0].row).toBe(4)
  })

  test('has a fault for each cell that would pass for empty, or for another value', async () => {
    const rows = [
      HEADER,
      ['error', { t: 'e', v: 0x2a }],
      ['date', number(46_000, 'd-mmm')],
      [76_561_198_012_345_600, 1],
      ['merged', 5],
      ['under it'],
      ['hidden', 1],
      ['never computed', { t: 'n', f: 'B5*2' }],
      ['computed by nobody', { t: 'n', f: 'B5*3', v: 999 }],
    ]
    const bytes = workbook({ bosses: rows }, ({ Sheets: { bosses } }) => {
      bosses['!merges'] = [{ s: { r: 4, c: 1 }, e: { r: 5, c: 1 } }]
      bosses['!rows'] = Object.assign([], { 6: { hidden: true } })
    })
    expect(await faultsOf(withXml(bytes, (xml) => xml.replace('<v>999</v>', '<v></v>')))).toEqual(
      starting([
        'row 2, column value: #N/A is a formula that failed',
        'row 3, column value: 9-Dec is a date',
        'row 4, column id: 76561198012345600 is longer than the 15 digits',
        'row 6, column value: is merged',
        'row 7: is hidden',
        'row 8, column value: is a formula with no saved result',
        'row 9, column value: is a formula with no saved result',
      ]),
    )
  })

  const padded = withXml(plain, (xml) => xml + ' '.repeat(33 * 2 ** 20))
  /** Overwrites a field of the first sheet's entry in the zip's directory. */
  const withField = (bytes, offset, value) => {
    const copy = Buffer.from(bytes)
    copy.writeUInt32LE(value, copy.lastIndexOf('xl/worksheets/sheet1.xml') - 46 + offset)
    return copy
  }
  const long = 'x'.repeat(32_000)

  test.each([
    ['has two tables', workbook({ a: [HEADER], b: [HEADER] }), 'has a table on each of a, b'],
    ['is CSV under another name', Buffer.from('id\na'), 'is not a workbook'],
    ['is cut short', plain.subarray(0, -100), 'is damaged'],
    ['unpacks to too much', padded, 'unpacks to more than 32 MiB'],
    ['understates what it unpacks to', withField(padded, 24, 1000), 'is damaged'],
    ['repeats a long text', workbook({ a: Array(1100).fill([long]) }), 'takes too much memory'],
    ['has a cell far out', withXml(plain, (xml) => xml.replace('"B2"', '"XFD1048576"')), 'spans more than'],
  ])('is refused if it %s', async (_, bytes, fault) => {
    expect(await faultsOf(bytes)).toEqual(starting([fault]))
  })
})
