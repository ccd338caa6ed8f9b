import { isUtf8 } from 'node:buffer'
import { CsvError, parse } from 'csv-parse/sync'
import { type DecimalMark, unguard } from './cells.js'
import type { Fault } from './fault.js'

const SEPARATORS = [',', ';', '\t']
const HEADER_WITHIN_ROWS = 20
const DIALECT = { record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true, relax_quotes: true }

export interface Column {
  /** As it is written in the header. */
  readonly title: string
  readonly key: string
}

export interface Row {
  /** The number that a spreadsheet shows beside it. */
  readonly row: number
  /** Trimmed text by column key. Empty cells are left out. */
  readonly cells: ReadonlyMap<string, string>
}

export interface Table {
  /** 0 if the file could not be read at all; `faults` then says why. */
  readonly headerRow: number
  readonly columns: readonly Column[]
  readonly rows: readonly Row[]
  /** Excel separates with semicolons just where the comma is the decimal mark. */
  readonly decimalMark: DecimalMark
  readonly faults: readonly Fault[]
  /** Every cell of the file, titles and empty rows included, for writing it again as it was laid out. */
  readonly grid: readonly (readonly string[])[]
}

/** `Player ID`, `player_id` and `playerId` are one column, `playerid`. */
export function columnKey(title: string): string {
  return title
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s._-]/g, '')
}

export function notUtf8(bytes: Uint8Array): Fault | undefined {
  if (isUtf8(bytes) && !bytes.includes(0)) return undefined
  const lines = Buffer.from(bytes)
    .toString('latin1')
    .split(/\r\n?|\n/)
  return {
    row: 1 + lines.findIndex((line) => line.includes('\0') || !isUtf8(Buffer.from(line, 'latin1'))),
    message:
      'is not UTF-8 text. In Excel, choose Save As and the type "CSV UTF-8". In Google Sheets, choose File, Download, CSV',
  }
}

/**
 * Reads CSV as spreadsheets save it. The header is the first row that has all the `required` titles, and
 * what stands above it is skipped. A fault in the file is returned, never thrown.
 */
export function readTable(bytes: Uint8Array, required: readonly string[]): Table {
  const unread = (...faults: Fault[]): Table => ({
    headerRow: 0,
    columns: [],
    rows: [],
    decimalMark: '.',
    grid: [],
    faults,
  })
  const encoding = notUtf8(bytes)
  if (encoding) return unread(encoding)
  const text = new TextDecoder().decode(bytes)
  const { delimiter, index, missing } = findHeader(text, required)
  if (missing.length === required.length) {
    return unread({ message: `has no header row with the columns ${required.join(', ')}` })
  }
  if (missing.length > 0) {
    return unread(...missing.map((column) => ({ row: index + 1, column, message: 'the header lacks it' })))
  }
  try {
    const records = parse(text, { ...DIALECT, delimiter, ltrim: delimiter !== '\t' })
    const grid = records.map((record) => record.map((cell) => unguard(cell.trim())))
    return { ...tabulate(grid, index), grid, decimalMark: delimiter === ';' ? ',' : '.' }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    const message = error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quotation mark is never closed' : error.message
    return unread({ row: Number(error.records) + 1, message })
  }
}

/** The row and separator that give the most of the required titles. */
function findHeader(
  text: string,
  required: readonly string[],
): { delimiter: string; index: number; missing: readonly string[] } {
  let best = { delimiter: ',', index: 0, missing: required }
  for (const delimiter of SEPARATORS) {
    const ltrim = delimiter !== '\t'
    const head = parse(text, {
      ...DIALECT,
      delimiter,
      ltrim,
      to: HEADER_WITHIN_ROWS,
      skip_records_with_error: true,
    })
    for (const [index, record] of head.entries()) {
      const keys = record.map(columnKey)
      const missing = required.filter((title) => !keys.includes(columnKey(title)))
      if (missing.length < best.missing.length) best = { delimiter, index, missing }
    }
  }
  return best
}

function tabulate(records: readonly string[][], headerIndex: number): Omit<Table, 'decimalMark' | 'grid'> {
  const headerRow = headerIndex + 1
  const header = (records[headerIndex] ?? []).map((title) => ({ title, key: columnKey(title) }))
  const columns = new Map<string, Column>()
  const faults: Fault[] = []
  for (const column of header.filter(({ key }) => key)) {
    if (columns.has(column.key))
      faults.push({ row: headerRow, column: column.title, message: 'is there twice' })
    else columns.set(column.key, column)
  }
  const rows = records.slice(headerRow).map((record, offset) => {
    const row = headerRow + offset + 1
    const cells = new Map<string, string>()
    for (const [index, text] of record.entries()) {
      const key = header[index]?.key
      if (text && key) cells.set(key, text)
      // Most often the tail of a number such as 1,000 that was typed without quotes.
      else if (text)
        faults.push({ row, column: letters(index), message: `${JSON.stringify(text)} is under no header` })
    }
    return { row, cells }
  })
  return {
    headerRow,
    columns: [...columns.values()],
    rows: rows.filter(({ cells }) => cells.size > 0),
    faults,
  }
}

/** A spreadsheet's name for a column: A, B, … AA. */
function letters(index: number): string {
  return (index < 26 ? '' : letters(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26))
}
