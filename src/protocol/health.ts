import { z } from 'zod'

const nodeSchema = z.object({
  node: z.string(),
  host: z.string(),
  pid: z.int(),
  state: z.enum(['live', 'silent']).describe('A node that died stays listed as `silent` for a day.'),
  silentMs: z.int().describe('Since its last heartbeat.'),
})

const shardSchema = z.object({
  shard: z.int(),
  name: z.string(),
  state: z
    .enum(['up', 'no_writes', 'behind', 'down'])
    .describe('`behind` has lost commits, and waits for `lasthit recover`.'),
  message: z.string().nullable().describe('Why it is `behind` or `down`.'),
  parked: z.int().nullable().describe('How many of its battles are parked. Null if it can’t be read.'),
})

export const healthSchema = z.object({
  node: z.string().describe('The node that answers. The stores are as it finds them.'),
  nodes: z.array(nodeSchema).nullable().describe('Null while shard 0, which lists them, can’t be read.'),
  shards: z.array(shardSchema),
  redis: z.object({ state: z.enum(['up', 'down']) }),
})
export type Health = z.infer<typeof healthSchema>
