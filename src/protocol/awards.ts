import { z } from 'zod'

export const grantSchema = z.object({ item: z.string(), amount: z.int(), tier: z.string() })

export const awardSchema = z.object({
  player: z.string(),
  team: z.string().nullable(),
  contribution: z.int(),
  rank: z.int().nullable(),
  grants: z.array(grantSchema).describe('What the battle owes. Delivery may still be under way.'),
  missed: z.array(z.object({ tier: z.string(), why: z.string() })),
})
