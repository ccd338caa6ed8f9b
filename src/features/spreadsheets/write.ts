import { guard } from './cells.js'

export type Cell = string | number | null | undefined

/** Excel reads a CSV file as UTF-8 only if it begins with this. */
export const BOM = '\uFEFF'

function writeCell(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '')
  // Semicolons and tabs too: Excel splits on those in some countries.
  return /[",;\t\r\n]/.test(cell) ? `"${guard(cell).replaceAll('"', '""')}"` : guard(cell)
}

/** One row, with its line end. Text stays text when a spreadsheet opens it. */
export function csvLine(cells: readonly Cell[]): string {
  return `${cells.map(writeCell).join(',')}\r\n`
}

export function writeCsv(rows: readonly (readonly Cell[])[], separator: ',' | ';' = ','): string {
  return BOM + rows.map((cells) => `${cells.map(writeCell).join(separator)}\r\n`).join('')
}
