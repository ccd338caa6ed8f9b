import { z } from 'zod'
import {
  digestSchema,
  encodingSchema,
  faultSchema,
  faultsSchema,
  uploadSchema,
} from '../spreadsheets/upload-schemas.js'

export const revisionSchema = z.coerce.number().int().positive().max(999_999_999)

/** The body of `POST /v1/catalog/preview`. */
export const catalogUploadSchema = z.strictObject({
  files: z
    .array(uploadSchema)
    .min(1)
    .max(3)
    .describe('The whole catalog: bosses, and phases and rewards if it has them. They may also be .json.'),
  encoding: encodingSchema,
})

export const bossChangeSchema = z.object({
  boss: z.string(),
  change: z.enum(['added', 'removed', 'changed']),
  fields: z
    .array(
      z.object({
        path: z.string().describe('Such as `hp` or `rewards.winner.0.amount`.'),
        before: z.string().nullable().describe('As JSON; null if it was not set.'),
        after: z.string().nullable(),
      }),
    )
    .describe('Empty for a boss that is removed.'),
})
export type BossChange = z.infer<typeof bossChangeSchema>

export const catalogPreviewSchema = faultsSchema.extend({
  notes: z.array(faultSchema).describe('What is allowed, and may be an oversight.'),
  from: z.int().describe('The revision that `changes` compares with; 0 until one is published.'),
  digest: z.string().nullable().describe('Null if there is any fault.'),
  changes: z.array(bossChangeSchema),
})
export type CatalogPreview = z.infer<typeof catalogPreviewSchema>

/** The body of `POST /v1/catalog/revisions`: the same upload, with `from` and `digest` of its preview. */
export const publicationSchema = catalogUploadSchema.extend({
  from: z.int().nonnegative().describe('As the preview gave it.'),
  digest: digestSchema,
})

export const publishedSchema = z.object({ revision: z.int() })

/** The reply of `GET /v1/catalog/revisions`. */
export const revisionListSchema = z.object({
  revisions: z
    .array(z.object({ revision: z.int(), publishedBy: z.string(), publishedAt: z.iso.datetime() }))
    .describe('The latest 100, newest first.'),
})

/** The reply of `GET /v1/catalog/revisions/:revision`. */
export const revisionFilesSchema = z.object({
  files: z.array(z.object({ name: z.string(), text: z.string() })).describe('As `catalog pull` writes them.'),
})
