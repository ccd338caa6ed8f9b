import { z } from 'zod'
import { grantSchema } from '../../protocol/awards.js'
import { outcomeSchema } from '../../protocol/messages.js'
import { correctionLineSchema } from './corrections.js'
import { costLineSchema } from './costs.js'
import { loggedActionSchema, loggedOrderSchema, loggedOutageSchema, logStateSchema } from './history.js'

const lateSchema = z.object({
  at: z.iso.datetime(),
  byMs: z.int().describe('How long after the end.'),
  source: z
    .enum(['log', 'node'])
    .describe('The log’s stamp, or the clock of the node as it refused the action.'),
})

/** What the battle's shard holds. */
const recordSchema = z.object({
  rules: z.string(),
  version: z.int(),
  status: z.enum(['running', 'paused', 'closing', 'parked', 'ended']),
  outcome: outcomeSchema.nullable(),
  end: z.object({ at: z.iso.datetime(), position: z.int(), by: z.string().nullable() }).nullable(),
  team: z.string().nullable().describe('The team whose roster has the player.'),
  award: z
    .object({
      contribution: z.int(),
      rank: z.int().nullable(),
      grants: z.array(grantSchema),
      missed: z.array(z.object({ tier: z.string(), why: z.string() })),
    })
    .nullable(),
  paidInFull: z.boolean().describe('Every player of the battle has been paid.'),
  log: logStateSchema,
  play: z
    .object({
      joined: z.boolean(),
      kicked: z.boolean(),
      counted: z.int(),
      refused: z.int(),
      last: loggedActionSchema.nullable().describe('The last action before the end.'),
    })
    .nullable()
    .describe('Null unless the log is read.'),
  late: lateSchema.nullable().describe('The first action that came after the end.'),
  orders: z.array(loggedOrderSchema).describe('Orders to the whole battle, and kicks of this player.'),
  outages: z
    .array(loggedOutageSchema)
    .describe('When the battle could not commit, and its clock stood still.'),
})

/** What the player's shard holds. */
const paymentSchema = z.object({
  shard: z.int(),
  shardName: z.string(),
  reachable: z.boolean(),
  paidAt: z.iso.datetime().nullable(),
  grants: z.array(grantSchema).describe('The battle’s rows in the ledger.'),
  reversals: z.array(grantSchema.extend({ at: z.iso.datetime(), reason: z.string() })),
  corrections: z
    .array(correctionLineSchema)
    .describe('What corrections of the catalog’s rewards have moved.'),
  costs: z.array(costLineSchema).describe('What the player paid to the battle, and what came back.'),
})

export const evidenceSchema = z.object({
  record: recordSchema.nullable().describe('Null if the battle’s shard can’t be reached.'),
  payment: paymentSchema,
})
export type Evidence = z.infer<typeof evidenceSchema>
export type BattleRecord = z.infer<typeof recordSchema>
export type Payment = z.infer<typeof paymentSchema>
