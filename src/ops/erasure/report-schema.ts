import { z } from 'zod'

export const MAX_WAITING_FOR = 100

export const erasureSchema = z.object({
  player: z.string(),
  status: z
    .enum(['none', 'hidden', 'erased'])
    .describe('`none`: not asked for. `hidden`: no longer shown. `erased`: gone from every table as well.'),
  requestedAt: z.iso.datetime().nullable(),
  erasedAt: z.iso.datetime().nullable(),
  battles: z.int().describe('How many battles the erasure covers, or would.'),
  battlesLeft: z.int().describe('How many of them may still store the name and stats.'),
  replays: z.int().describe('How many of them still have a log. It is deleted, and their replay with it.'),
  waitingFor: z
    .array(z.object({ battle: z.string(), status: z.enum(['open', 'closing', 'parked']) }))
    .describe(`Up to ${MAX_WAITING_FOR} of them that have not ended. They keep their log until they do.`),
})
export type Erasure = z.infer<typeof erasureSchema>
