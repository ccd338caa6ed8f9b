import { z } from 'zod'
import type { Json } from './json.js'
import { idSchema, itemSchema } from './values.js'

// What comes out of JSON.parse needs no second walk to be JSON.
const json = z.unknown() as z.ZodType<Json>

const joinSchema = z.object({
  type: z.literal('join'),
  token: z.string().nullish().describe('The ticket. Only a spectator of a public feed may leave it out.'),
  session: idSchema
    .or(z.literal(''))
    .nullish()
    .describe('Chosen by the client, and kept across its reconnects.'),
  attempt: z.int().nonnegative().nullish().describe('Higher with each connection of the session.'),
})

const actSchema = z.object({ type: z.literal('act'), seq: z.int().positive(), action: json })

export const clientMessageSchema = z.discriminatedUnion('type', [joinSchema, actSchema])

export const outcomeSchema = z.object({
  reason: z.string().describe('killed, timeout, cancelled, void, or a reason of the mode’s own.'),
  winner: z.string().nullable(),
  winningTeam: z.string().nullable(),
})

export const clockSchema = z.object({
  timeMs: z.int().describe('Battle time: negative in the lobby, and standing still in a pause.'),
  deadlineMs: z.int().describe('The battle time at which it times out.'),
  paused: z.boolean(),
  maintenance: z
    .object({ message: z.string().nullable().describe('The operator’s, to show to players.') })
    .optional()
    .describe('Only while it is paused for maintenance.'),
})

const changeSchema = z.object({
  path: z.string().describe('A JSON Pointer into the state.'),
  json: z.string().describe('The new value there, as JSON text.'),
})

export const serverMessageSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('joined'),
    lastSeq: z.int(),
    resumed: z.boolean(),
    player: z.string().nullable().describe('Whom the ticket names; null for a spectator.'),
    rules: z.string(),
    position: z.int(),
    clock: clockSchema,
    state: json,
    privateView: json.optional().describe('What this player alone sees, if the rules have such a view.'),
  }),
  z.object({
    type: z.literal('ack'),
    seq: z.int(),
    result: json.optional(),
    error: z.object({ code: z.string(), message: z.string().optional() }).optional(),
  }),
  z.object({ type: z.literal('tick'), position: z.int(), timeMs: z.int(), changes: z.array(changeSchema) }),
  z.object({ type: z.literal('private'), view: json.describe('The whole private view, after a change.') }),
  z.object({ type: z.literal('clock'), clock: clockSchema }),
  z.object({ type: z.literal('waiting'), waiting: z.boolean() }),
  z.object({ type: z.literal('heartbeat') }),
  z.object({ type: z.literal('ended'), outcome: outcomeSchema }),
  z.object({ type: z.literal('granted'), id: z.string(), items: z.array(itemSchema) }),
  z.object({
    type: z.literal('error'),
    code: z.string(),
    message: z.string(),
    reason: z.literal('expired').optional().describe('The ticket was refused only for its age.'),
  }),
])

export type ClientMessage = z.infer<typeof clientMessageSchema>
export type JoinMessage = z.infer<typeof joinSchema>
export type ActMessage = z.infer<typeof actSchema>
export type ServerMessage = z.infer<typeof serverMessageSchema>
export type Outcome = z.infer<typeof outcomeSchema>
export type Clock = z.infer<typeof clockSchema>
export type Change = z.infer<typeof changeSchema>
