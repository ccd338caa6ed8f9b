import { createHash } from 'node:crypto'
import { z } from 'zod'
import type { Definition } from '../../engine/definition.js'
import { teamResultSchema, teamResultsOf } from '../../engine/team-results.js'
import type { Verdict } from '../../engine/verdict.js'
import { awardSchema } from '../../protocol/awards.js'
import { wellFormedJson } from '../../protocol/json.js'
import { outcomeSchema } from '../../protocol/messages.js'

export const eventSchema = z.object({
  type: z.literal('battle.ended'),
  timestamp: z.iso.datetime().describe('When the battle ended.'),
  data: z.object({
    battle: z.string(),
    rules: z.string(),
    version: z.int(),
    event: z.string().nullable(),
    host: z.string().nullable(),
    teams: z.array(teamResultSchema),
    outcome: outcomeSchema,
    timeMs: z.int().describe('Battle time at the end.'),
    awards: z.array(awardSchema),
  }),
})

export interface Message {
  readonly id: string
  readonly body: string
}

/** The same ID and the same bytes on every node and at every try. */
export function messageOf(definition: Definition, { outcome, end, timeMs, state, awards }: Verdict): Message {
  const { id: battle, rules, version, event, host, createdAt } = definition
  const teams = teamResultsOf(definition.teams, state, awards)
  const payload: z.infer<typeof eventSchema> = {
    type: 'battle.ended',
    timestamp: new Date(end.stamp).toISOString(),
    data: { battle, rules, version, event, host, teams, outcome, timeMs, awards: [...awards] },
  }
  // Hashed, as a battle's ID may hold anything and a header may not.
  const digest = createHash('sha256').update(`${createdAt}:${battle}`).digest('hex')
  return { id: `msg_${digest.slice(0, 32)}`, body: wellFormedJson(JSON.stringify(payload)) }
}
