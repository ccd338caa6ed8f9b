import { LasthitError } from '../../protocol/errors.js'

/** Where something is in a file. `row` is the number that a spreadsheet shows beside it. */
export interface Place {
  readonly file?: string
  readonly row?: number
  readonly column?: string
}

export interface Fault extends Place {
  readonly message: string
}

/** Such as `bosses.csv, row 3, column hp: is missing`. */
export function describeFault({ file, row, column, message }: Fault): string {
  const place = [file, row && `row ${row}`, column && `column ${column}`].filter(Boolean).join(', ')
  return place ? `${place}: ${message}` : message
}

export function byRow(faults: readonly Fault[]): Fault[] {
  return faults.toSorted((a, b) => (a.row ?? 0) - (b.row ?? 0))
}

/** What is wrong with one cell. Whoever reads the cell knows where it is. */
export class CellError extends LasthitError {
  constructor(message: string) {
    super('bad_cell', message)
  }
}
