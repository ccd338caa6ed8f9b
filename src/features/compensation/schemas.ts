import { z } from 'zod'
import { reasonSchema } from '../../ledger/entries.js'
import { digestSchema, encodingSchema, faultsSchema, uploadSchema } from '../spreadsheets/upload-schemas.js'

/** The body of `POST /v1/compensations/:batch/preview`. */
export const giftUploadSchema = z.strictObject({
  file: uploadSchema,
  encoding: encodingSchema,
  ledgerReason: reasonSchema.optional().describe('For rows that give none. The batch’s name if left out.'),
})

export const giftPreviewSchema = faultsSchema.extend({
  digest: z.string().nullable().describe('Null if there is any fault.'),
  players: z.int(),
  rows: z.int(),
  paidBefore: z.int().describe('Rows that this batch has paid already.'),
  toPay: z.array(
    z.object({ item: z.string(), amount: z.string().describe('The sum, in digits.'), players: z.int() }),
  ),
  strangers: z
    .object({ count: z.int(), sample: z.array(z.string()) })
    .describe('Players with no ledger yet, who may be typos.'),
  ignoredColumns: z.array(z.string()),
})
export type GiftPreview = z.infer<typeof giftPreviewSchema>

/** The body of `POST /v1/compensations/:batch/runs`: the same upload, with the digest of its preview. */
export const giftPaymentSchema = giftUploadSchema.extend({ digest: digestSchema })

/** Its reply, and that of `GET /v1/compensations/:batch/runs/:digest`. */
export const giftRunSchema = faultsSchema.extend({
  batch: z.string(),
  digest: z.string(),
  status: z
    .enum(['paying', 'paid', 'incomplete'])
    .describe('If `incomplete`, `faults` says who is not paid. Mend that, and send the same again.'),
  players: z.int(),
  playersDone: z.int(),
  startedBy: z.string(),
  startedAt: z.iso.datetime(),
})
export type GiftRun = z.infer<typeof giftRunSchema>

/** The reply of `GET /v1/compensations`. */
export const giftRunListSchema = z.object({
  runs: z.array(giftRunSchema.omit({ faults: true })).describe('The latest 100 uploads, newest first.'),
})
