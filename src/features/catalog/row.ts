import { CellError } from '../spreadsheets/fault.js'
import { type Fields, readCell } from './fields.js'
import type { Findings } from './findings.js'
import { placeOf, type Sheet, type SheetRow } from './sheet.js'

export type Values = Record<string, unknown>

export function valueAt(values: unknown, path: readonly string[]): unknown {
  return path.reduce((parent, name) => (parent as Values | undefined)?.[name], values)
}

/** Does nothing under a parent that is not an object, which the schema then reports. */
export function setAt(values: Values, [name = '', ...rest]: readonly string[], value: unknown): void {
  if (rest.length === 0) {
    values[name] = value
    return
  }
  values[name] ??= {}
  if (typeof values[name] === 'object') setAt(values[name] as Values, rest, value)
}

/** Those cells of a row that `fields` names, as a nested object. A cell that can't be read is left out. */
export function readRow(sheet: Sheet, { row, cells }: SheetRow, fields: Fields, findings: Findings): Values {
  const values: Values = {}
  const switchedOff: (readonly string[])[] = []
  for (const [key, field] of fields) {
    const cell = cells.get(key)
    if (
      cell === undefined ||
      switchedOff.some((off) => off.every((name, depth) => field.path[depth] === name))
    )
      continue
    try {
      const value = sheet.csv ? readCell(String(cell), field, sheet.csv.decimalMark) : structuredClone(cell)
      if (value === false && field.type === 'object') switchedOff.push(field.path)
      else setAt(values, field.path, value)
    } catch (error) {
      if (!(error instanceof CellError)) throw error
      findings.addUnread({ ...placeOf(sheet, row, key), message: error.message })
    }
  }
  return values
}

/** Reports the cells that none of `known` takes: a misspelt column would otherwise leave a default in force. */
export function refuseOtherCells(
  sheet: Sheet,
  { row, cells }: SheetRow,
  known: readonly Fields[],
  owner: string,
  findings: Findings,
): void {
  for (const key of cells.keys()) {
    if (known.some((fields) => fields.has(key))) continue
    findings.addUnread({ ...placeOf(sheet, row, key), message: `is not a field of ${owner}` })
  }
}
