import { z } from 'zod'
import { reasonSchema } from '../../ledger/entries.js'
import { bossChangeSchema, revisionSchema } from '../catalog/schemas.js'

export const MAX_DIFFERENCES_SHOWN = 1000
export const MAX_SKIPPED_SHOWN = 100

/**
 * The query of `GET /v1/catalog/revisions/:revision/correction-preview`, and of `…/correction-preview.csv`,
 * which has every difference.
 */
export const previewQuerySchema = z.strictObject({
  right: revisionSchema.describe('The revision that has the right rewards.'),
})

const differenceSchema = z.object({
  player: z.string(),
  item: z.string(),
  due: z.int().describe('Over all of the player’s battles. Negative for what is to be taken.'),
  shortfall: z.int().describe('What can’t be taken, because the player no longer has it.'),
})
export type Difference = z.infer<typeof differenceSchema>

const effectSchema = z.object({
  totals: z
    .array(z.object({ item: z.string(), pay: z.string(), take: z.string(), shortfall: z.string() }))
    .describe('Sums, in digits. `take` includes the shortfall.'),
  players: z.int().describe('How many have a difference.'),
  differences: z
    .array(differenceSchema)
    .describe(`The first ${MAX_DIFFERENCES_SHOWN}, largest shortfall first.`),
  skipped: z
    .array(z.object({ battle: z.string(), why: z.string() }))
    .describe(`The first ${MAX_SKIPPED_SHOWN} of the battles that can’t be corrected.`),
})
export type Effect = z.infer<typeof effectSchema>

export const correctionPreviewSchema = effectSchema.extend({
  revision: z.int(),
  right: z.int(),
  number: z.int().describe('Counts this revision’s corrections from 1. It goes in the path that starts it.'),
  started: z.boolean().describe('This very correction exists, and the preview shows what is left of it.'),
  changes: z
    .array(bossChangeSchema)
    .describe('From the wrong revision to the right. Only rewards are corrected.'),
  battles: z.object({
    previewed: z.int(),
    notPreviewed: z.int().describe('Ended, and past the preview’s limit. The CSV has them.'),
    open: z.int().describe('Each is corrected once it has ended and paid.'),
    skipped: z.int(),
  }),
})
export type CorrectionPreview = z.infer<typeof correctionPreviewSchema>

/** The body of `PUT /v1/catalog/revisions/:revision/corrections/:number`. */
export const correctionRequestSchema = z.strictObject({
  right: z.int().positive().max(999_999_999),
  reason: reasonSchema.regex(/\S/, 'must say why').describe('It goes into each player’s ledger.'),
})

/** Its reply, and each of `GET /v1/corrections`. */
export const correctionSchema = z.object({
  revision: z.int(),
  number: z.int(),
  right: z.int(),
  reason: z.string(),
  startedBy: z.string(),
  startedAt: z.iso.datetime(),
  status: z
    .enum(['correcting', 'waiting', 'done', 'superseded'])
    .describe('`waiting` is for battles that have not ended; `superseded`, by a later correction.'),
  battles: z.object({ corrected: z.int(), skipped: z.int(), left: z.int(), open: z.int() }),
})
export type CorrectionStatus = z.infer<typeof correctionSchema>

export const correctionListSchema = z.object({
  corrections: z.array(correctionSchema).describe('The latest 20, newest first.'),
})

/**
 * The reply of `GET /v1/catalog/revisions/:revision/corrections/:number`: what it has done so far.
 * `…/corrections/:number/differences.csv` has every difference.
 */
export const correctionReportSchema = correctionSchema.extend(effectSchema.shape)
