import { normalizeEncoding } from '@exodus/bytes/encoding-lite.js'
import { InvalidArgumentError, Option } from 'commander'
import { ENCODING_ADVICE } from '../features/spreadsheets/upload-schemas.js'

export interface EncodingFlag {
  readonly encoding?: string
}

export function encodingOption(): Option {
  const description = 'of CSV and TSV files with no BOM, such as shift_jis (default: utf-8)'
  return new Option('--encoding <name>', description).argParser((label) => {
    const encoding = normalizeEncoding(label)
    if (encoding) return encoding
    throw new InvalidArgumentError(ENCODING_ADVICE)
  })
}
