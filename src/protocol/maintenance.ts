import { z } from 'zod'

export const maintenanceSchema = z.object({
  active: z.boolean(),
  message: z.string().nullable().describe('What players are told.'),
  since: z.iso.datetime().nullable(),
  startsBefore: z.iso
    .datetime()
    .nullable()
    .describe('Battles that start at this time or later are left alone.'),
  unavailableShards: z.array(z.object({ shard: z.int(), message: z.string() })),
})
export type MaintenanceState = z.infer<typeof maintenanceSchema>
