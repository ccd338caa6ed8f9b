import { normalizeEncoding } from '@exodus/bytes/encoding-lite.js'
import { z } from 'zod'

export const ENCODING_ADVICE = 'Use a name such as shift_jis, euc-kr, gbk, big5 or windows-1252.'
export const MAX_FAULTS_SHOWN = 10_000

export const uploadSchema = z.strictObject({
  name: z.string().min(1).max(255).describe('Its extension says what it is: .csv, .tsv or .xlsx.'),
  base64: z
    .base64()
    .meta({ format: 'byte' })
    .describe('The file’s bytes. A body may have 1 MiB, which holds about 750 KiB of files.'),
})
export type Upload = z.infer<typeof uploadSchema>

export const encodingSchema = z
  .string()
  .refine((label) => normalizeEncoding(label) !== null, ENCODING_ADVICE)
  .optional()
  .describe('Of CSV and TSV files with no BOM, such as shift_jis. UTF-8 if left out.')

export const digestSchema = z.string().regex(/^[0-9a-f]{16}$/, 'must be the digest that the preview gave')

export const faultSchema = z.object({
  file: z.string().optional(),
  row: z.int().optional().describe('The number that a spreadsheet shows beside it.'),
  column: z.string().optional(),
  message: z.string(),
})

export const faultsSchema = z.object({
  faults: z.array(faultSchema).describe(`By file and row; the first ${MAX_FAULTS_SHOWN}.`),
  faultCount: z.int(),
})
