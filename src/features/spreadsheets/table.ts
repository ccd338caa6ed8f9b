import { TimeSlicer } from '../../runtime/time-slicer.js'
import type { DecimalMark } from './cells.js'
import { damageIn, misspeltItems, splitNumber } from './damage.js'
import type { Fault } from './fault.js'
import { type Grid, letters, type Row, type SourceFile, UnreadableFile } from './grid.js'
import { columnKey, findHeader, isRemark } from './header.js'
import { readDelimited } from './text.js'
import { readWorkbook } from './workbook.js'

/** As many as Excel has. */
const MAX_COLUMNS = 16_384

/** What a kind of file has in it. Columns are named by their keys, but for `required`. */
export interface Layout {
  /** The titles by which the header is found. */
  readonly required: readonly string[]
  /** The other columns that are read. By default, all but remarks. */
  readonly optional?: readonly string[]
  /** Those of them that hold sentences. */
  readonly prose?: readonly string[]
}

export interface Column {
  /** As it is written in the header. */
  readonly title: string
  readonly key: string
  readonly isRead: boolean
}

export interface Table {
  /** 0 if the file could not be read at all; `faults` then says why. */
  readonly headerRow: number
  readonly columns: readonly Column[]
  /** Those with faults too, so that the rest of their cells can be checked. */
  readonly rows: readonly Row[]
  readonly decimalMark: DecimalMark
  readonly faults: readonly Fault[]
  /** Every cell of the file, titles and empty rows included, for writing it again as it was laid out. */
  readonly grid: Grid['records']
}

/**
 * Reads .xlsx, CSV or TSV as spreadsheets save them, and skips what stands above the header.
 * A fault in the file is returned, never thrown.
 */
export async function readTable(file: SourceFile, layout: Layout): Promise<Table> {
  try {
    const grid = /\.xlsx$/i.test(file.name)
      ? await readWorkbook(file, layout.required)
      : await readDelimited(file, layout.required)
    return await tabulate(grid, layout)
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error
    return { headerRow: 0, columns: [], rows: [], decimalMark: '.', grid: [], faults: error.faults }
  }
}

async function tabulate(grid: Grid, layout: Layout): Promise<Table> {
  const { records, decimalMark } = grid
  const tooWide = records.findIndex((record) => record.length > MAX_COLUMNS)
  if (tooWide >= 0) throw new UnreadableFile({ row: tooWide + 1, message: `has over ${MAX_COLUMNS} cells` })
  const { index, missing } = findHeader(records, layout.required)
  const headerRow = index + 1
  if (missing.length === layout.required.length)
    throw new UnreadableFile({ message: `has no header row with the columns ${missing.join(', ')}` })
  if (missing.length > 0)
    throw new UnreadableFile(
      ...missing.map((column) => ({ row: headerRow, column, message: 'the header lacks it' })),
    )

  const keys = layout.required.map(columnKey)
  const header = (records[index] ?? []).map((title): Column => {
    const key = columnKey(title)
    const isRead = keys.includes(key) || (layout.optional?.includes(key) ?? (key !== '' && !isRemark(key)))
    return { title, key, isRead }
  })
  const columns = new Map<string, Column>()
  const faults: Fault[] = []
  for (const column of header.filter(({ key }) => key)) {
    if (columns.has(column.key))
      faults.push({ row: headerRow, column: column.title, message: 'is there twice' })
    else columns.set(column.key, column)
  }

  const rows: Row[] = []
  const slicer = new TimeSlicer()
  for (const [offset, record] of records.slice(headerRow).entries()) {
    await slicer.pause()
    const row = headerRow + offset + 1
    const cells = new Map<string, string>()
    for (const [at, text] of record.entries()) if (text && header[at]?.isRead) cells.set(header[at].key, text)
    const isData = record.some((text, at) => text && header[at]?.key && !isRemark(header[at].key))
    if (isData) rows.push({ row, cells })
    for (const fault of faultsIn(record, { row, cells }, header, keys, layout, grid)) faults.push(fault)
  }
  for (const fault of misspeltItems(rows)) faults.push(fault)
  return { headerRow, columns: [...columns.values()], rows, decimalMark, faults, grid: records }
}

function* faultsIn(
  record: readonly string[],
  { row, cells }: Row,
  header: readonly Column[],
  keys: readonly string[],
  { prose = [] }: Layout,
  { flaws, hiddenRows }: Grid,
): Generator<Fault> {
  const untitled = record.flatMap((text, at) => (text && !header[at]?.key ? [at] : []))
  for (const at of untitled)
    yield { row, column: letters(at), message: `${JSON.stringify(record[at])} is under no header` }
  if (cells.size === 0) return
  // Even if the extra cells are empty: a stray separator has moved all that follows it.
  const tooLong = record.length > header.length
  if (tooLong && untitled.length === 0)
    yield { row, message: 'has more cells than titles. Look for a stray separator, as in 1,000' }
  if (hiddenRows?.has(row)) yield { row, message: 'is hidden or filtered out. Show it, or delete it' }
  if (keys.every((key) => columnKey(cells.get(key) ?? '') === key))
    yield { row, message: 'repeats the header. Delete the row' }

  for (const [at, { title, key, isRead }] of header.slice(0, record.length).entries()) {
    if (!isRead) continue
    const [text = '', next = '', nextKey = ''] = [record[at], record[at + 1], header[at + 1]?.key]
    const message =
      flaws?.get(`${letters(at)}${row}`) ??
      damageIn(text, keys.includes(key)) ??
      (nextKey && !tooLong && splitNumber(text, next, isRemark(nextKey) || prose.includes(nextKey)))
    if (message) yield { row, column: title, message }
  }
}
