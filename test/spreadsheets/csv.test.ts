import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { readInteger, readNumber } from '../../src/features/spreadsheets/cells.js'
import { describeFault } from '../../src/features/spreadsheets/fault.js'
import { readTable } from '../../src/features/spreadsheets/table.js'
import { csvLine, writeCsv } from '../../src/features/spreadsheets/write.js'

const read = (text, encoding?) =>
  readTable({ name: 'a.csv', bytes: Buffer.from(text), encoding }, { required: ['id', 'maxHp'] })
const cellsOf = (table) => table.rows.map(({ cells }) => Object.fromEntries(cells))
const faultsOf = async (text) => (await read(text)).faults.map(describeFault)

describe('a table', () => {
  test.each([
    ['plain', 'id,maxHp\n竜,5\n'],
    ['with a BOM and CRLF', '\uFEFFid,maxHp\r\n竜,5\r\n'],
    ['with semicolons', 'sep=;\nid;maxHp\n竜;5'],
    ['with tabs and CR', 'id\tmaxHp\r竜\t5\r'],
    ['under a title, with empty rows and columns', 'Bosses,,\n,,\n,id,maxHp,\n\n,竜,5,\n,,,\n'],
    ['as Excel’s Unicode text', Buffer.from('\uFEFFid\tmaxHp\r\n竜\t5', 'utf16le')],
    ['under a row of labels', 'ID,Max HP\nid,maxHp\n竜,5'],
    ['typed by hand', ' ID , Max HP\n竜 , "5"\n'],
  ])('is read %s', async (_, text) => {
    expect(await faultsOf(text)).toEqual([])
    expect(cellsOf(await read(text))).toEqual([{ id: '竜', maxhp: '5' }])
  })

  test('is read in the encoding that its refusal names, unless a BOM says otherwise', async () => {
    const bytes = Buffer.from('id,maxHp\n\x97\xb3\x87\x40,5', 'latin1')
    expect(await faultsOf(bytes)).toEqual([expect.stringContaining('--encoding shift_jis')])
    for (const file of [bytes, '\uFEFFid,maxHp\n竜①,5'])
      expect(cellsOf(await read(file, 'shift_jis'))).toEqual([{ id: '竜①', maxhp: '5' }])
  })

  test.each([
    ['épée', 'windows-1252'],
    ['あい', 'shift_jis'],
  ])('with %s in UTF-8 is refused when %s is named', async (id, encoding) => {
    const { faults } = await read(`id,maxHp\n${id},5`, encoding)
    expect(faults.map(describeFault)).toEqual([expect.stringContaining(`is UTF-8, not ${encoding}`)])
  })

  test('numbers its rows as a spreadsheet does', async () => {
    const { rows } = await read('Title\nid,maxHp\n"two\nlines",1\n\nb,2\n')
    expect(rows.map(({ row }) => row)).toEqual([3, 5])
  })

  test.each([
    ['', 'has no header row'],
    ['id,hp\n', 'row 1, column maxHp: the header lacks it'],
    ['id,maxHp,MAX_HP\n', 'row 1, column MAX_HP: is there twice'],
    ['id,maxHp\na,1,000\n', 'row 2, column C: "000" is under no header'],
    ['id,maxHp\na,1\n"b,2\nc,3\n', 'row 3: a quotation mark is never closed'],
    [Buffer.from('id,maxHp\n\x97\xb3,5', 'latin1'), 'row 2: is not UTF-8 text. In Excel, choose Save As'],
    [Buffer.from('id,maxHp\n', 'utf16le'), 'row 1: is not UTF-8'],
  ])('names the fault in %j', async (text, fault) => {
    expect(await faultsOf(text)).toEqual([expect.stringContaining(fault)])
  })

  test('is written so that no text is a formula, and is read back the same', async () => {
    expect(csvLine(['=1+1', '@a', -5, 'a,"b"', null])).toBe(`'=1+1,'@a,-5,"a,""b""",\r\n`)
    const text = fc.string({ unit: fc.constantFrom(...`a竜'"=+-@,;\t\n `) }).map((cell) => cell.trim())
    const property = fc.asyncProperty(text, async (id) => {
      const csv = writeCsv([
        ['id', 'maxHp'],
        [id, 1],
      ])
      expect((await read(csv)).rows[0].cells.get('id') ?? '').toBe(id)
    })
    await fc.assert(property, { seed: 1, numRuns: 500 })
  })
})

describe('a number', () => {
  test.each([
    ['1,200,000', '.', 1_200_000],
    ['1,200', '.', 1200],
    ['1.200', ',', 1200],
    ['1,200,000', ',', 1_200_000],
    ['1\u202f200', ',', 1200],
    ['１２００', '.', 1200],
    ['1200.00', '.', 1200],
    ['0,125', ',', 0.125],
    ['0.5', ',', 0.5],
    ['-5', '.', -5],
    ['9007199254740991', '.', Number.MAX_SAFE_INTEGER],
  ])('%s is read where the decimal mark is %s', (text, mark, value) => {
    expect(readNumber(text, mark)).toBe(value)
  })

  test.each([
    ['1.23457E+11', 'not a number'],
    ['1.000', 'could mean 1000 or 1'],
    ['9007199254740993', 'too large'],
    ['9007199254740990.4', 'too many digits'],
    ['1.5', 'not a whole number'],
    ['0x10', 'not a number'],
    ['', 'not a number'],
  ])('%j is refused as a whole number', (text, why) => {
    expect(() => readInteger(text, '.')).toThrow(why)
  })
})
