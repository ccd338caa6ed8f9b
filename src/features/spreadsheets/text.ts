import { isUtf8 } from 'node:buffer'
import { legacyHookDecode } from '@exodus/bytes/encoding.js'
import { CsvError, parse } from 'csv-parse/sync'
import { unguard } from './cells.js'
import { type Grid, type SourceFile, UnreadableFile } from './grid.js'
import { findHeader, HEADER_WITHIN_ROWS } from './header.js'

const SEPARATORS = [',', ';', '\t']
const ADVICE =
  'In Excel, choose Save As and the type "CSV UTF-8" or .xlsx. Or name its encoding: --encoding shift_jis for Japanese Excel'

const dialect = (delimiter: string) => ({
  delimiter,
  ltrim: delimiter !== '\t',
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
})

/** Reads CSV or TSV, with the separator that gives the most of the required titles. */
export function readDelimited(file: SourceFile, required: readonly string[]): Grid {
  const text = decode(file)
  const lacking = SEPARATORS.map((separator) => {
    const head = parse(text, { ...dialect(separator), to: HEADER_WITHIN_ROWS, skip_records_with_error: true })
    return findHeader(head, required).missing.length
  })
  const separator = SEPARATORS[lacking.indexOf(Math.min(...lacking))] ?? ','
  try {
    return {
      records: parse(text, dialect(separator)).map((record) => record.map((cell) => unguard(cell.trim()))),
      // Excel separates with semicolons just where the comma is the decimal mark.
      decimalMark: separator === ';' ? ',' : '.',
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    const message = error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quotation mark is never closed' : error.message
    throw new UnreadableFile({ row: Number(error.records) + 1, message })
  }
}

function decode({ bytes, encoding = 'UTF-8' }: SourceFile): string {
  const text = legacyHookDecode(bytes, encoding)
  // U+FFFD stands for bytes that could not be decoded, unless the file itself spells it out.
  const bad = text.search(isUtf8(bytes) ? /\0/ : /[\0\uFFFD]/)
  if (bad < 0) return text
  const row = text.slice(0, bad).split(/\r\n?|\n/).length
  throw new UnreadableFile({ row, message: `is not ${encoding} text. ${ADVICE}` })
}
