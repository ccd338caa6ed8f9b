import { isAscii, isUtf8 } from 'node:buffer'
import { Readable } from 'node:stream'
import { legacyHookDecode } from '@exodus/bytes/encoding.js'
import { CsvError, Parser } from 'csv-parse'
import { parse } from 'csv-parse/sync'
import { TimeSlicer } from '../../runtime/time-slicer.js'
import { unguard } from './cells.js'
import { type Grid, type SourceFile, UnreadableFile } from './grid.js'
import { findHeader, HEADER_WITHIN_ROWS } from './header.js'

const SEPARATORS = [',', ';', '\t']
const BYTES_PER_STEP = 4096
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
export async function readDelimited(file: SourceFile, required: readonly string[]): Promise<Grid> {
  const text = decode(file)
  const lacking = SEPARATORS.map((separator) => {
    const head = parse(text, { ...dialect(separator), to: HEADER_WITHIN_ROWS, skip_records_with_error: true })
    return findHeader(head, required).missing.length
  })
  const separator = SEPARATORS[lacking.indexOf(Math.min(...lacking))] ?? ','
  const records: string[][] = []
  try {
    for await (const record of Readable.from(inSteps(text)).pipe(new Parser(dialect(separator))))
      records.push(record.map((cell: string) => unguard(cell.trim())))
    // Excel separates with semicolons just where the comma is the decimal mark.
    return { records, decimalMark: separator === ';' ? ',' : '.' }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    const message = error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quotation mark is never closed' : error.message
    throw new UnreadableFile({ row: Number(error.records) + 1, message })
  }
}

async function* inSteps(text: string): AsyncGenerator<Buffer> {
  const bytes = Buffer.from(text)
  const slicer = new TimeSlicer()
  for (let from = 0; from < bytes.length; from += BYTES_PER_STEP) {
    await slicer.pause()
    yield bytes.subarray(from, from + BYTES_PER_STEP)
  }
}

function decode({ bytes, encoding = 'UTF-8' }: SourceFile): string {
  const text = legacyHookDecode(bytes, encoding)
  // Most encodings would take these bytes, and make other IDs of them.
  if (isUtf8(bytes) && !isAscii(bytes) && text !== new TextDecoder().decode(bytes))
    throw new UnreadableFile({
      message: `is UTF-8, not ${encoding}. Name no encoding, or save it as "CSV UTF-8"`,
    })
  // U+FFFD stands for bytes that could not be decoded, unless the file itself spells it out.
  const bad = text.search(isUtf8(bytes) ? /\0/ : /[\0\uFFFD]/)
  if (bad < 0) return text
  const row = text.slice(0, bad).split(/\r\n?|\n/).length
  throw new UnreadableFile({ row, message: `is not ${encoding} text. ${ADVICE}` })
}
