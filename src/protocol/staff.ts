import { z } from 'zod'
import { ROLES } from './roles.js'

export const roleSchema = z.enum(ROLES)

export const actorSchema = z.object({
  name: z.string().describe('A staff key’s name, `LASTHIT_API_KEY` or `LASTHIT_READ_ONLY_API_KEY`.'),
  role: roleSchema,
  staff: z.boolean().describe('Whether it is a staff key, whose every change needs a reason.'),
})
/** Whose key a request carries. */
export type Actor = z.infer<typeof actorSchema>

export const staffKeySchema = z.object({
  name: z.string(),
  role: roleSchema,
  createdAt: z.iso.datetime(),
  createdBy: z.string(),
  revokedAt: z.iso.datetime().nullable(),
  revokedBy: z.string().nullable(),
})
export type StaffKey = z.infer<typeof staffKeySchema>

export const staffOutcomeSchema = z
  .enum(['done', 'refused', 'failed', 'unknown'])
  .describe(
    '`refused` is for the key, the role or a missing reason, and `failed` for any other 4xx. ' +
      'An `unknown` change is still running, or met a fault and may have been made.',
  )

export const staffEntrySchema = z.object({
  entry: z.int(),
  at: z.iso.datetime(),
  actor: z.string().nullable().describe('Null for a key that nobody was given.'),
  role: roleSchema.nullable().describe('Null for a command, which has no key.'),
  action: z
    .string()
    .describe('The method and the route, such as `POST /v1/players/:id/grants`, or a command.'),
  path: z.string().describe('With the IDs in it, decoded. For a command, what it acted on.'),
  details: z.record(z.string(), z.unknown()).nullable().describe('What the route keeps of the request.'),
  reason: z.string().nullable(),
  outcome: staffOutcomeSchema,
  code: z.string().nullable().describe('The error’s code.'),
})
export type StaffEntry = z.infer<typeof staffEntrySchema>

export const staffLogPageSchema = z.object({
  entries: z.array(staffEntrySchema),
  next: z.string().nullable().describe('The cursor of the next page.'),
})
export type StaffLogPage = z.infer<typeof staffLogPageSchema>
