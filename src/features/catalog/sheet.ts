import { nestsDeeperThan } from '../../protocol/json.js'
import { MAX_JSON_DEPTH } from '../../protocol/limits.js'
import type { DecimalMark } from '../spreadsheets/cells.js'
import type { Fault, Place } from '../spreadsheets/fault.js'
import { columnKey, notUtf8, readTable } from '../spreadsheets/table.js'
import { writeCsv } from '../spreadsheets/write.js'

const REMARK = /^(#|(notes?|comments?|remarks?|memo|メモ|備考)$)/

export interface SheetRow {
  readonly row: number
  /** By column key, without remarks. Text from a CSV file, and any value from a JSON file. */
  readonly cells: ReadonlyMap<string, unknown>
}

/** One file of a catalog, whichever its format. */
export interface Sheet {
  readonly file: string
  /** What is stored, and what `pull` writes: the same cells, with none that a spreadsheet would run. */
  readonly text: string
  /** If not, nothing is known about its rows. */
  readonly readable: boolean
  /** As the file spells them, by column key. */
  readonly titles: ReadonlyMap<string, string>
  /** Only CSV has these. */
  readonly csv?: { readonly headerRow: number; readonly decimalMark: DecimalMark }
  readonly rows: readonly SheetRow[]
  readonly faults: readonly Fault[]
}

export function placeOf({ file, titles }: Sheet, row: number | undefined, column: string): Place {
  return { file, row, column: titles.get(columnKey(column)) ?? (column || undefined) }
}

export function unreadable(file: string, fault: Fault): Sheet {
  return { file, text: '', readable: false, titles: new Map(), rows: [], faults: [{ file, ...fault }] }
}

export function readSheet(file: string, bytes: Uint8Array): Sheet {
  return /\.json$/i.test(file) ? readJson(file, bytes) : readCsv(file, bytes)
}

function readCsv(file: string, bytes: Uint8Array): Sheet {
  const { headerRow, columns, rows, decimalMark, grid, faults } = readTable(bytes, ['id'])
  return {
    file,
    // The separator stays, since it says how the numbers are written.
    text: writeCsv(grid, decimalMark === ',' ? ';' : ','),
    readable: headerRow > 0,
    titles: new Map(columns.map(({ key, title }) => [key, title])),
    csv: { headerRow, decimalMark },
    rows: rows
      .map(({ row, cells }) => ({ row, cells: new Map([...cells].filter(([key]) => !REMARK.test(key))) }))
      .filter(({ cells }) => cells.size > 0),
    faults: faults.map((fault) => ({ file, ...fault })),
  }
}

function readJson(file: string, bytes: Uint8Array): Sheet {
  const encoding = notUtf8(bytes)
  if (encoding) return unreadable(file, { message: 'is not UTF-8 text. Save it again with that encoding' })
  const text = new TextDecoder().decode(bytes)
  let entries: unknown
  try {
    entries = JSON.parse(text)
  } catch (error) {
    return unreadable(file, { message: `is not JSON: ${(error as Error).message}` })
  }
  if (!Array.isArray(entries))
    return unreadable(file, { message: 'must be an array, with an object for each row' })
  if (nestsDeeperThan(entries, MAX_JSON_DEPTH))
    return unreadable(file, { message: `may nest ${MAX_JSON_DEPTH} deep` })

  const titles = new Map<string, string>()
  const rows: SheetRow[] = []
  const faults: Fault[] = []
  for (const [index, entry] of entries.entries()) {
    const row = index + 1
    if (typeof entry !== 'object' || entry === null || Array.isArray(entry)) {
      faults.push({ file, row, message: 'must be an object' })
      continue
    }
    const cells = new Map<string, unknown>()
    for (const [title, value] of Object.entries(entry)) {
      const key = columnKey(title)
      titles.set(key, title)
      if (cells.has(key)) faults.push({ file, row, column: title, message: 'is there twice' })
      else if (!REMARK.test(key)) cells.set(key, value)
    }
    rows.push({ row, cells })
  }
  return { file, text, readable: true, titles, rows, faults }
}
