import type { CellObject, WorkSheet } from '@e965/xlsx'
import { TimeSlicer } from '../../runtime/time-slicer.js'
import { RETYPE } from './damage.js'
import { type Grid, letters, type SourceFile, UnreadableFile } from './grid.js'
import { findHeader } from './header.js'
import { unpackWorkbook } from './unpack.js'

const MAX_UNPACKED_MIB = 32
/** For all sheets together, with the empty cells between those that are filled. */
const CELLS_PER_MIB = 62_500
/** Excel's own precision. More would show the binary noise of a formula's result. */
const DIGITS = 15
const NUMBER = new Intl.NumberFormat('en-US', { useGrouping: false, maximumSignificantDigits: DIGITS })

type CountCells = (cells: number) => void

/** Reads the one visible sheet of an .xlsx file that has the required titles, or else the closest. */
export async function readWorkbook(
  { bytes, maxUnpackedMib = MAX_UNPACKED_MIB }: SourceFile,
  required: readonly string[],
): Promise<Grid> {
  const { SheetNames, Sheets, Workbook } = await unpackWorkbook(bytes, maxUnpackedMib)
  const maxCells = CELLS_PER_MIB * maxUnpackedMib
  let total = 0
  const count: CountCells = (cells) => {
    total += cells
    if (total <= maxCells) return
    throw new UnreadableFile({ message: `spans more than ${maxCells} cells. Delete any stray ones far out` })
  }
  const sheets: { name: string; grid: Grid; lacks: number }[] = []
  for (const name of SheetNames.filter((_, index) => !Workbook?.Sheets?.[index]?.Hidden)) {
    const sheet = Sheets[name]
    if (!sheet) throw new UnreadableFile({ message: `its sheet ${name} is damaged. Save it again` })
    const grid = await gridOf(sheet, count)
    sheets.push({ name, grid, lacks: findHeader(grid.records, required).missing.length })
  }
  sheets.sort((a, b) => a.lacks - b.lacks)
  const tables = sheets.filter(({ lacks }) => lacks === 0).map(({ name }) => name)
  if (tables.length > 1)
    throw new UnreadableFile({ message: `has a table on each of ${tables.join(', ')}. Hide all but one` })
  return sheets[0]?.grid ?? { records: [], decimalMark: '.' }
}

async function gridOf(sheet: WorkSheet, count: CountCells): Promise<Grid> {
  const slicer = new TimeSlicer()
  const flaws = new Map<string, string>()
  const filled: { row: number; column: number; text: string }[] = []
  let [height, width] = [0, 0]
  for (const address of Object.keys(sheet)) {
    await slicer.pause()
    const [, name, digits] = /^([A-Z]+)(\d+)$/.exec(address) ?? []
    if (!name) continue
    const { text, flaw } = readCell(sheet[address])
    if (!text) continue
    if (flaw) flaws.set(address, flaw)
    const row = Number(digits)
    const column = [...name].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0)
    filled.push({ row, column, text })
    height = Math.max(height, row)
    width = Math.max(width, column)
  }
  count(height * width)
  const records = Array.from({ length: height }, () => Array<string>(width).fill(''))
  for (const { row, column, text } of filled) records[row - 1]?.splice(column - 1, 1, text)

  // A merged cell seems to give its value to all that it covers, and gives it only to the first.
  for (const { s: first, e: last } of sheet['!merges'] ?? []) {
    for (let row = first.r; row <= Math.min(last.r, height - 1); row++) {
      count(1)
      for (let column = first.c; column <= Math.min(last.c, width - 1); column++) {
        count(1)
        if (row === first.r && column === first.c) continue
        flaws.set(
          `${letters(column)}${row + 1}`,
          'is merged with another cell. Unmerge them and fill in each',
        )
      }
    }
  }
  const hidden = records.flatMap((_, index) => (sheet['!rows']?.[index]?.hidden ? [index + 1] : []))
  return { records, decimalMark: '.', flaws, hiddenRows: new Set(hidden) }
}

/** A cell as CSV would hold it, but never rounded for show. */
function readCell({ t: type, v: value, w: shown = '', f: formula, z: format }: CellObject): {
  text: string
  flaw?: string
} {
  if (formula !== undefined && (type === 'z' || value == null)) {
    const flaw = 'is a formula with no saved result. Open the file in a spreadsheet and save it'
    return { text: `=${formula}`, flaw }
  }
  if (type === 'e') {
    const text = shown || '#ERROR!'
    return { text, flaw: `${text} is a formula that failed in the spreadsheet` }
  }
  if (type === 'z' || value === undefined) return { text: '' }
  if (type === 'd') return { text: shown || String(value), flaw: `${shown} is a date or a time. ${RETYPE}` }
  if (typeof value === 'boolean') return { text: value ? 'TRUE' : 'FALSE' }
  if (typeof value !== 'number') return { text: String(value).trim() }
  const text = NUMBER.format(value)
  if (!(Math.abs(value) < 10 ** DIGITS))
    return { text, flaw: `${text} is longer than the ${DIGITS} digits that Excel keeps. ${RETYPE}` }
  // A quoted or escaped % is only a label.
  if (`${format}`.replace(/"[^"]*"|\\./g, '').includes('%')) return { text: `${NUMBER.format(value * 100)}%` }
  // An ID such as 007, kept by the format 000.
  return { text: /^0\d+$/.test(shown) && Number(shown) === value ? shown : text }
}
