import { z } from 'zod'

export const maintenanceMessageSchema = z
  .string()
  .min(1)
  .max(500)
  .refine((message) => message.isWellFormed(), 'must be valid Unicode')
  .describe('Players get this text. They never get the reason.')

export const maintenanceSchema = z.object({
  active: z.boolean(),
  message: z.string().nullable().describe('What players are told.'),
  since: z.iso.datetime().nullable(),
  startsBefore: z.iso
    .datetime()
    .nullable()
    .describe('Battles that start at this time or later are left alone.'),
  partial: z.boolean().describe('The last pause or resume missed a shard, so repeat it.'),
  unavailableShards: z.array(z.object({ shard: z.int(), message: z.string() })),
})
export type MaintenanceState = z.infer<typeof maintenanceSchema>
