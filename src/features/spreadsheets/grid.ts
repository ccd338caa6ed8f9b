import type { DecimalMark } from './cells.js'
import type { Fault } from './fault.js'

/** A file from a disk or an upload. Its name's extension says what it is. */
export interface SourceFile {
  readonly name: string
  readonly bytes: Uint8Array
  /** Of a text file with no BOM, such as `shift_jis`. UTF-8 by default. */
  readonly encoding?: string
  /** How large a workbook may be once it is unpacked. Reading one holds the event loop in proportion. */
  readonly maxUnpackedMib?: number
}

/** One sheet's cells as trimmed text, whichever format they came in. */
export interface Grid {
  readonly records: readonly (readonly string[])[]
  readonly decimalMark: DecimalMark
  /** What a workbook knows to be wrong with a cell, which its text does not show. By address, such as `B3`. */
  readonly flaws?: ReadonlyMap<string, string>
  /** By the number that a spreadsheet shows. */
  readonly hiddenRows?: ReadonlySet<number>
}

export interface Row {
  /** The number that a spreadsheet shows beside it. */
  readonly row: number
  /** Trimmed text by column key. Empty cells, and columns that are not read, are left out. */
  readonly cells: ReadonlyMap<string, string>
}

/** Nothing in the file can be relied on. */
export class UnreadableFile extends Error {
  readonly faults: readonly Fault[]

  constructor(...faults: Fault[]) {
    super(faults[0]?.message)
    this.faults = faults
  }
}

/** A spreadsheet's name for a column: A, B, … AA. */
export function letters(index: number): string {
  return (index < 26 ? '' : letters(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26))
}
