import { isUtf8 } from 'node:buffer'
import { nestsDeeperThan } from '../../protocol/json.js'
import { MAX_JSON_DEPTH } from '../../protocol/limits.js'
import type { DecimalMark } from '../spreadsheets/cells.js'
import type { Fault, Place } from '../spreadsheets/fault.js'
import type { SourceFile } from '../spreadsheets/grid.js'
import { columnKey, isRemark } from '../spreadsheets/header.js'
import { readTable } from '../spreadsheets/table.js'
import { writeCsv } from '../spreadsheets/write.js'

export const MAX_FILE_BYTES = 1024 * 1024

export interface SheetRow {
  readonly row: number
  /** By column key, without remarks. Text from a table, and any value from a JSON file. */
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
  /** JSON has none of these. */
  readonly csv?: { readonly headerRow: number; readonly decimalMark: DecimalMark }
  readonly rows: readonly SheetRow[]
  readonly faults: readonly Fault[]
}

export function placeOf({ file, titles }: Sheet, row: number | undefined, column: string): Place {
  return { file, row, column: titles.get(columnKey(column)) ?? (column || undefined) }
}

function unreadable(file: string, fault: Fault): Sheet {
  return { file, text: '', readable: false, titles: new Map(), rows: [], faults: [{ file, ...fault }] }
}

export async function readSheet(source: SourceFile): Promise<Sheet> {
  const { name: file, bytes } = source
  if (bytes.length > MAX_FILE_BYTES) return unreadable(file, { message: `may have ${MAX_FILE_BYTES} bytes` })
  if (/\.json$/i.test(file)) return readJson(file, bytes)

  const { headerRow, columns, rows, decimalMark, grid, faults } = await readTable(source, {
    required: ['id'],
  })
  // The separator stays, since it says how the numbers are written.
  const text = writeCsv(grid, decimalMark === ',' ? ';' : ',')
  // Or what `pull` writes could not be read again.
  if (Buffer.byteLength(text) > MAX_FILE_BYTES)
    return unreadable(file, { message: `may have ${MAX_FILE_BYTES} bytes as CSV in UTF-8` })
  return {
    file,
    text,
    readable: headerRow > 0,
    titles: new Map(columns.map(({ key, title }) => [key, title])),
    csv: { headerRow, decimalMark },
    rows,
    faults: faults.map((fault) => ({ file, ...fault })),
  }
}

function readJson(file: string, bytes: Uint8Array): Sheet {
  if (!isUtf8(bytes))
    return unreadable(file, { message: 'is not UTF-8 text. Save it again with that encoding' })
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
      else if (!isRemark(key)) cells.set(key, value)
    }
    rows.push({ row, cells })
  }
  return { file, text, readable: true, titles, rows, faults }
}
